import CFaceRec
import Foundation

/// A loaded model pack, for comparing photos. For unlocking, use `FaceUnlock`.
public final class Engine: @unchecked Sendable {
    /// The verdict on two faces.
    public struct Comparison: Equatable, Sendable {
        /// From -1 to 1.
        public let score: Float
        /// The lowest score that counts as one person.
        public let threshold: Float
        public let isSame: Bool
    }

    /// How long one run of a stage takes.
    public struct Timing: Equatable, Sendable {
        public let medianMs: Double
        public let p95Ms: Double
    }

    let handle: Handle

    /// A nil `pack` is the built-in one.
    public init(pack: Data? = nil) throws {
        let bytes = pack.map { [UInt8]($0) }
        let engine = try newHandle { facerec_engine_new(bytes, bytes?.count ?? 0, nil, $0) }
        handle = Handle(engine) { facerec_engine_free($0) }
    }

    /// The name of the instruction set in use, such as "dotprod".
    public var isa: String { handle.use { String(cString: facerec_engine_isa($0)) } }

    /// Whether the largest faces of two photos are of one person. A `falseAcceptRate` of 0 is 1 in 50,000.
    public func compare(_ a: Frame, _ b: Frame, falseAcceptRate: Double = 0) throws -> Comparison {
        try handle.use { engine in
            let first = try Engine.describe(a, engine)
            defer { facerec_feature_free(first) }
            let second = try Engine.describe(b, engine)
            defer { facerec_feature_free(second) }
            var result = facerec_comparison()
            try check(facerec_compare(engine, first, second, falseAcceptRate, &result))
            return Comparison(score: result.score, threshold: result.threshold, isSame: result.same)
        }
    }

    private static func describe(_ frame: Frame, _ engine: OpaquePointer) throws -> OpaquePointer {
        let session = try newHandle { facerec_session_new(engine, $0) }
        defer { facerec_session_free(session) }
        var face = facerec_face()
        try frame.read { facerec_session_find(session, $0, UInt32(FACEREC_SEARCH_PHOTO), UInt32(FACEREC_PICK_LARGEST), &face) }
        let feature = try newHandle { facerec_feature_new(engine, $0) }
        do {
            try frame.read { facerec_session_embed(session, $0, &face, feature) }
        } catch {
            facerec_feature_free(feature)
            throw error
        }
        return feature
    }

    /// Throws unless this processor gives the very bits that every device must give.
    public static func selfTest(pack: Data? = nil) throws {
        let bytes = pack.map { [UInt8]($0) }
        try check(facerec_self_test(bytes, bytes?.count ?? 0))
    }

    /// Times a stage on this thread: "load", "detect", "embed", "frame_cold", or another that facerec.h lists.
    public static func benchmark(_ stage: String, iterations: UInt32 = 30, pack: Data? = nil) throws -> Timing {
        let bytes = pack.map { [UInt8]($0) }
        var timing = facerec_timing()
        try check(facerec_benchmark(bytes, bytes?.count ?? 0, nil, stage, iterations, &timing))
        return Timing(medianMs: timing.median_ms, p95Ms: timing.p95_ms)
    }
}
