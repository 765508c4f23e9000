package dev.facerec

/** The methods of `android/jni`. A handle must come from [Handle.use], and text from [utf8]. */
internal object Native {
    init {
        System.loadLibrary("facerec")
    }

    @JvmStatic external fun engineNew(pack: ByteArray?): Long
    @JvmStatic external fun engineFree(engine: Long)
    @JvmStatic external fun engineCompare(
        engine: Long, pixelsA: Any, layoutA: IntArray, pixelsB: Any, layoutB: IntArray, rate: Double, out: DoubleArray,
    )
    @JvmStatic external fun selfTest(pack: ByteArray?)
    @JvmStatic external fun benchmark(pack: ByteArray?, stage: ByteArray, iterations: Int, out: DoubleArray): String
    @JvmStatic external fun hintText(hint: Int): String
    @JvmStatic external fun keyGenerate(): ByteArray

    @JvmStatic external fun enrollmentNew(lock: Long): Long
    @JvmStatic external fun enrollmentFree(enrollment: Long)
    @JvmStatic external fun enrollmentAddFrame(enrollment: Long, pixels: Any, layout: IntArray, out: DoubleArray)
    @JvmStatic external fun enrollmentAddPhoto(enrollment: Long, pixels: Any, layout: IntArray)

    @JvmStatic external fun lockNew(
        engine: Long, key: ByteArray, record: ByteArray?, saver: RecordSaver,
        liveness: Int, rate: Double, timeoutMs: Long, mirrored: Boolean, lowPower: Boolean,
    ): Long
    @JvmStatic external fun lockFree(lock: Long)
    @JvmStatic external fun lockSeal(lock: Long, enrollment: Long, name: ByteArray, earlier: ByteArray?): ByteArray
    @JvmStatic external fun lockNameIn(lock: Long, sealed: ByteArray): String
    @JvmStatic external fun lockAdd(lock: Long, name: ByteArray, sealed: ByteArray): ByteArray?
    @JvmStatic external fun lockRemove(lock: Long, name: ByteArray)
    @JvmStatic external fun lockFeed(
        lock: Long, pixels: Any, layout: IntArray, nowMs: Long, verdict: Int, out: DoubleArray,
    ): String?
    @JvmStatic external fun lockCancel(lock: Long, nowMs: Long, out: DoubleArray)
    @JvmStatic external fun lockResetLockout(lock: Long)
}

/** Owns a native object. One thread uses it at a time, so [close] waits for a call to end. */
internal class Handle(private var pointer: Long, private val free: (Long) -> Unit) {
    @Synchronized
    fun <T> use(call: (Long) -> T): T {
        check(pointer != 0L) { "it is closed" }
        return call(pointer)
    }

    @Synchronized
    fun close() {
        val last = pointer
        pointer = 0
        if (last != 0L) free(last)
    }
}

/** Half a surrogate pair is refused: replacing it would make two names one. */
internal fun utf8(text: String): ByteArray =
    try {
        text.encodeToByteArray(throwOnInvalidSequence = true)
    } catch (cause: CharacterCodingException) {
        throw FaceRecException(FaceRecException.Code.INVALID_ARGUMENT, "the text is not valid Unicode", cause)
    }
