package dev.facerec

import android.content.Context
import android.os.SystemClock
import dev.facerec.FaceRecException.Code
import java.io.File
import java.text.Normalizer

/**
 * Face unlock for an app. It owns the key, the enrolled people and the lockout record.
 *
 * Any thread may call it, one at a time, but calls compute and touch the disk: keep them off the main thread. They
 * fail with [FaceRecException]. Ask for the PIN before [save], [addLook], [resetLockout] and [erase].
 */
public class FaceUnlock private constructor(private val store: Store, pointer: Long) : AutoCloseable {
    private val lock = Handle(pointer) {
        Native.lockFree(it)
        store.close()
    }
    private val enrolled = sortedSetOf<String>()

    /** Who can unlock. */
    public val names: List<String>
        get() = lock.use { enrolled.toList() }

    /** The stored templates that are damaged or from a later version. They unlock nothing, and are left as they are. */
    public val unreadableTemplates: Int
        get() = lock.use { (store.templateFiles() - enrolled.map(store::templateFile).toSet()).size }

    public fun startEnrollment(): Enrollment =
        Enrollment(Handle(lock.use(Native::enrollmentNew), Native::enrollmentFree))

    /** Stores a person, in place of any of that name, which is any text of 1 to 255 bytes. */
    public fun save(name: String, enrollment: Enrollment): Unit = save(spelling(name), enrollment) { null }

    /** Adds a look to someone who is enrolled: with glasses, say. There is room for four. */
    public fun addLook(name: String, enrollment: Enrollment): Unit = save(spelling(name), enrollment) { file ->
        store.read(file) ?: throw FaceRecException(Code.INVALID_ARGUMENT, "nobody of that name is enrolled")
    }

    private fun save(name: String, enrollment: Enrollment, earlier: (File) -> ByteArray?) = lock.use { lock ->
        val file = store.templateFile(name)
        val sealed = enrollment.handle.use { Native.lockSeal(lock, it, utf8(name), earlier(file)) }
        store.write(file, sealed)
        admit(lock, name, sealed)
    }

    /** Forgets a person, if there is one of that name. */
    public fun remove(name: String): Unit = lock.use {
        val known = spelling(name)
        Native.lockRemove(it, utf8(known))
        enrolled.remove(known)
        store.delete(store.templateFile(known))
    }

    /** Takes the next frame of an attempt. Unlock only on [UnlockStep.Accepted]. */
    @JvmOverloads
    public fun feed(frame: Frame, verdict: Verdict = Verdict.NONE): UnlockStep = lock.use {
        val fields = StepFields()
        val now = SystemClock.elapsedRealtime()
        fields.toUnlockStep(Native.lockFeed(it, frame.pixels, frame.layout, now, verdict.ordinal, fields.numbers))
    }

    /** Ends any attempt, as when the user leaves the screen, and tells the lockout. A trial that has begun counts. */
    public fun cancel(): Lockout = lock.use {
        StepFields().apply { Native.lockCancel(it, SystemClock.elapsedRealtime(), numbers) }.lockout
    }

    /** Forgets all failures. */
    public fun resetLockout(): Unit = lock.use(Native::lockResetLockout)

    /** Waits for any call to end. Later calls throw [IllegalStateException]. */
    override fun close(): Unit = lock.close()

    private fun admit(lock: Long, name: String, sealed: ByteArray) {
        val renewed = Native.lockAdd(lock, utf8(name), sealed)
        enrolled.add(name)
        if (renewed != null) store.write(store.templateFile(name), renewed)
    }

    private fun admitStored() = lock.use { lock ->
        for (file in store.templateFiles()) {
            try {
                val sealed = store.read(file) ?: continue
                val name = Native.lockNameIn(lock, sealed)
                // A copy under another file name would outlive `remove`.
                if (file == store.templateFile(name)) admit(lock, name, sealed)
            } catch (failure: FaceRecException) {
                if (failure.code != Code.INVALID_TEMPLATE && failure.code != Code.NEWER_FORMAT) throw failure
            }
        }
    }

    public companion object {
        /** Opens the app's store, or makes it. Be ready for `KEY_LOST` and `KEY_UNAVAILABLE`. */
        @JvmStatic
        @JvmOverloads
        public fun open(context: Context, options: UnlockOptions = UnlockOptions()): FaceUnlock {
            val store = Store(context)
            var key: ByteArray? = null
            var opened: FaceUnlock? = null
            try {
                val storedKey = store.read(store.keyFile)?.let(KeyWrapper::unwrap)
                if (storedKey == null && store.templateFiles().isNotEmpty()) {
                    throw FaceRecException(Code.KEY_LOST, "the key is lost; erase the store and enrol again")
                }
                key = storedKey ?: Native.keyGenerate()
                opened = FaceUnlock(store, newLock(store, key, options))
                if (storedKey == null) {
                    // The record first: a key without one would be a store that is locked out.
                    opened.resetLockout()
                    store.write(store.keyFile, KeyWrapper.wrap(key))
                }
                return opened.apply { admitStored() }
            } catch (failure: Throwable) {
                (opened ?: store).close()
                throw failure
            } finally {
                key?.fill(0)
            }
        }

        /** Deletes everyone, the lockout record and the key. Close any open [FaceUnlock] first. */
        @JvmStatic
        public fun erase(context: Context): Unit = Store(context).use {
            it.erase()
            KeyWrapper.delete()
        }

        private fun newLock(store: Store, key: ByteArray, options: UnlockOptions) = Engine(options.pack).use { engine ->
            engine.handle.use {
                Native.lockNew(
                    it, key, store.read(store.recordFile), RecordSaver(store), options.liveness.ordinal,
                    options.falseAcceptRate, options.timeoutMs, options.isMirrored, options.isLowPower,
                )
            }
        }

        /** One spelling for each name: keyboards differ in how they write an accent. */
        private fun spelling(name: String) = Normalizer.normalize(name, Normalizer.Form.NFC)
    }
}
