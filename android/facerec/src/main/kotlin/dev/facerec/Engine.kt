package dev.facerec

/** The verdict on two faces. [score] is from -1 to 1, and [threshold] the lowest that counts as one person. */
public data class Comparison(val score: Float, val threshold: Float, val isSame: Boolean)

/** How long one run of a stage takes, with the instruction set [isa]. */
public data class Timing(val medianMs: Double, val p95Ms: Double, val isa: String)

/** A loaded model pack, for comparing photos; a null `pack` is the built-in one. For unlocking, use [FaceUnlock]. */
public class Engine @JvmOverloads constructor(pack: ByteArray? = null) : AutoCloseable {
    internal val handle = Handle(Native.engineNew(pack), Native::engineFree)

    /** Whether the largest faces of two photos are of one person. A [falseAcceptRate] of 0 is 1 in 50,000. */
    @JvmOverloads
    public fun compare(a: Frame, b: Frame, falseAcceptRate: Double = 0.0): Comparison {
        val out = DoubleArray(3)
        handle.use { Native.engineCompare(it, a.pixels, a.layout, b.pixels, b.layout, falseAcceptRate, out) }
        return Comparison(out[0].toFloat(), out[1].toFloat(), out[2] == 1.0)
    }

    /** Waits for any call to end. Later calls throw [IllegalStateException]. */
    override fun close(): Unit = handle.close()

    public companion object {
        /** Throws unless this processor gives the very bits that every device must give. */
        @JvmStatic
        @JvmOverloads
        public fun selfTest(pack: ByteArray? = null): Unit = Native.selfTest(pack)

        /** Times a stage on this thread: "load", "detect", "embed", "frame_cold", or another that facerec.h lists. */
        @JvmStatic
        @JvmOverloads
        public fun benchmark(stage: String, iterations: Int = 30, pack: ByteArray? = null): Timing {
            val out = DoubleArray(2)
            val isa = Native.benchmark(pack, utf8(stage), iterations, out)
            return Timing(out[0], out[1], isa)
        }
    }
}
