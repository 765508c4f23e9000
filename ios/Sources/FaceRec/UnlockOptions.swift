import CFaceRec
import Foundation

/// How an attempt tells a person from a picture of one.
public enum Liveness: UInt32, Sendable {
    /// By the pack's passive networks if it has any, and otherwise by a turn of the head to each side.
    case on = 0
    /// By the device's own `Verdict`, from depth or infrared, which comes with each frame.
    case device = 1
    /// Not at all: a photo unlocks.
    case off = 2
}

/// How a `FaceUnlock` behaves.
public struct UnlockOptions: Sendable {
    public var liveness = Liveness.on
    /// The rate at which a look-alike stranger's attempt may pass the match: 1e-9 to 0.1, or 0 for 1 in 50,000.
    public var falseAcceptRate = 0.0
    /// From the first frame until an attempt times out: up to 120,000, or 0 for 10,000.
    public var timeoutMs: UInt64 = 0
    /// Whether the camera delivers mirror images, which swaps left and right in hints.
    public var isMirrored = false
    /// Screens frames with GRF, so that the CNN runs only for a likely owner.
    public var isLowPower = false
    /// A model pack in place of the built-in one. Nobody enrols again when it changes.
    public var pack: Data?

    public init() {}

    var native: facerec_lock_options {
        var options = facerec_lock_options()
        options.size = UInt32(MemoryLayout<facerec_lock_options>.size)
        options.liveness = liveness.rawValue
        options.false_accept_rate = falseAcceptRate
        options.timeout_ms = timeoutMs
        options.mirrored = isMirrored ? 1 : 0
        options.low_power = isLowPower ? 1 : 0
        return options
    }
}
