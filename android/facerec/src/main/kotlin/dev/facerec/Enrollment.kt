package dev.facerec

/** Collects a few good and varied views of one person. It comes from [FaceUnlock.startEnrollment]. */
public class Enrollment internal constructor(internal val handle: Handle) : AutoCloseable {
    /** Takes the next frame of a camera. A poor one only gives a hint; someone else's face throws `MIXED_PEOPLE`. */
    public fun addFrame(frame: Frame): EnrollmentStep {
        val fields = StepFields()
        handle.use { Native.enrollmentAddFrame(it, frame.pixels, frame.layout, fields.numbers) }
        return fields.toEnrollmentStep()
    }

    /** Takes the largest face of a still photo; one is enough. `NO_FACE` and `POOR_FACE` change nothing. */
    public fun addPhoto(frame: Frame): Unit = handle.use { Native.enrollmentAddPhoto(it, frame.pixels, frame.layout) }

    /** Waits for any call to end, and wipes the views. Later calls throw [IllegalStateException]. */
    override fun close(): Unit = handle.close()
}
