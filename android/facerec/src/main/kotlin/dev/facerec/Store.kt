package dev.facerec

import android.content.Context
import android.system.ErrnoException
import android.system.Os
import android.system.OsConstants
import dev.facerec.FaceRecException.Code
import java.io.File
import java.io.FileOutputStream
import java.io.IOException
import java.security.MessageDigest

/** A folder with the wrapped key, the lockout record and a sealed file a person. One object has it open at a time. */
internal class Store(context: Context) : AutoCloseable {
    // Keystore keys are not backed up, so a restored copy could never be read.
    private val folder = File(context.noBackupFilesDir, "facerec")
    val keyFile = File(folder, "key")
    val recordFile = File(folder, "lockout")
    private val lockFile = File(folder, "lock")

    // Two owners would each count their own failures. The set comes first, since closing any other descriptor of the
    // file would give up this process's lock on it.
    private val owner: FileOutputStream = synchronized(openFolders) {
        if (folder in openFolders) throw inUse()
        storage {
            folder.mkdirs()
            val stream = FileOutputStream(lockFile)
            try {
                stream.channel.tryLock() ?: throw inUse()
            } catch (failure: Exception) {
                stream.close()
                throw failure
            }
            stream.also { openFolders.add(folder) }
        }
    }

    private fun files() = storage { folder.listFiles()?.sorted() ?: throw IOException("$folder cannot be listed") }

    fun templateFiles() = files().filter { it.extension == "template" }

    /** A hash, so that any name is a safe file name. */
    fun templateFile(name: String): File {
        val hash = MessageDigest.getInstance("SHA-256").digest(utf8(name))
        return File(folder, hash.joinToString("", postfix = ".template") { (it.toInt() and 0xff).toString(16).padStart(2, '0') })
    }

    fun read(file: File): ByteArray? = storage { if (file.exists()) file.readBytes() else null }

    /** Replaces a file in one step, and returns once it would survive a power cut. */
    fun write(file: File, bytes: ByteArray) = storage {
        val unfinished = File(folder, "unfinished")
        FileOutputStream(unfinished).use {
            it.write(bytes)
            it.fd.sync()
        }
        Os.rename(unfinished.path, file.path)
        syncFolder()
    }

    fun delete(file: File) = storage {
        if (!file.delete() && file.exists()) throw IOException("$file cannot be deleted")
        syncFolder()
    }

    fun erase() = (files() - lockFile).forEach(::delete)

    private fun syncFolder() {
        val descriptor = Os.open(folder.path, OsConstants.O_RDONLY, 0)
        try {
            Os.fsync(descriptor)
        } finally {
            Os.close(descriptor)
        }
    }

    /** A second call must not free the folder for a third owner, so the caller makes only one. */
    override fun close() {
        synchronized(openFolders) {
            openFolders.remove(folder)
            storage { owner.close() }
        }
    }

    private companion object {
        val openFolders = mutableSetOf<File>()

        fun inUse() = FaceRecException(Code.IN_USE, "another FaceUnlock is open; close it first")

        fun <T> storage(action: () -> T): T =
            try {
                action()
            } catch (cause: IOException) {
                throw FaceRecException(Code.STORAGE, "the store failed: ${cause.message}", cause)
            } catch (cause: ErrnoException) {
                throw FaceRecException(Code.STORAGE, "the store failed: ${cause.message}", cause)
            }
    }
}

/** What the native lock calls before it lets an attempt go on. */
internal class RecordSaver(private val store: Store) {
    /** Returns null, or the cause of the failure. */
    fun save(record: ByteArray): String? =
        try {
            store.write(store.recordFile, record)
            null
        } catch (failure: FaceRecException) {
            failure.message.orEmpty()
        }
}
