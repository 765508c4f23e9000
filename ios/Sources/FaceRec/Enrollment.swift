import CFaceRec

/// Collects a few good and varied views of one person. It comes from `FaceUnlock.startEnrollment()`.
public final class Enrollment: @unchecked Sendable {
    let handle: Handle

    init(engine: OpaquePointer) throws {
        let enrollment = try newHandle { facerec_enrollment_new(engine, $0) }
        handle = Handle(enrollment) { facerec_enrollment_free($0) }
    }

    /// Takes the next frame of a camera. A poor one only gives a hint; someone else's face throws `mixedPeople`.
    public func addFrame(_ frame: Frame) throws -> EnrollmentStep {
        var step = facerec_enrollment_step()
        try handle.use { enrollment in
            try frame.read { facerec_enrollment_add_frame(enrollment, $0, &step) }
        }
        if step.progress >= 1 { return .complete }
        return .pending(Guidance(hint: step.hint, progress: step.progress, bounds: step.bounds))
    }

    /// Takes the largest face of a still photo; one is enough. `noFace` and `poorFace` change nothing.
    public func addPhoto(_ frame: Frame) throws {
        try handle.use { enrollment in
            try frame.read { facerec_enrollment_add_photo(enrollment, $0, UInt32(FACEREC_PICK_LARGEST)) }
        }
    }
}
