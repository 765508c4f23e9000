package dev.facerec

import android.security.keystore.KeyGenParameterSpec
import android.security.keystore.KeyPermanentlyInvalidatedException
import android.security.keystore.KeyProperties
import dev.facerec.FaceRecException.Code
import java.security.KeyStore
import javax.crypto.AEADBadTagException
import javax.crypto.Cipher
import javax.crypto.KeyGenerator
import javax.crypto.spec.GCMParameterSpec

/** Wraps the store's key with one in the Android Keystore, which never enters this process. */
internal object KeyWrapper {
    private const val PROVIDER = "AndroidKeyStore"
    private const val ALIAS = "dev.facerec.store"
    private const val TRANSFORMATION = "AES/GCM/NoPadding"
    private const val NONCE_BYTES = 12
    private const val TAG_BYTES = 16
    private const val WRAPPED_BYTES = NONCE_BYTES + 32 + TAG_BYTES

    /** Wraps [key] with a new Keystore key, which replaces the last. */
    fun wrap(key: ByteArray): ByteArray = keystore {
        // Not `setUnlockedDeviceRequired`, which is faulty on Android 12 to 14.
        val spec = KeyGenParameterSpec.Builder(ALIAS, KeyProperties.PURPOSE_ENCRYPT or KeyProperties.PURPOSE_DECRYPT)
            .setBlockModes(KeyProperties.BLOCK_MODE_GCM)
            .setEncryptionPaddings(KeyProperties.ENCRYPTION_PADDING_NONE)
            .setKeySize(256)
            .build()
        val generator = KeyGenerator.getInstance(KeyProperties.KEY_ALGORITHM_AES, PROVIDER).apply { init(spec) }
        val cipher = Cipher.getInstance(TRANSFORMATION).apply { init(Cipher.ENCRYPT_MODE, generator.generateKey()) }
        cipher.iv + cipher.doFinal(key)
    }

    /** The key in [wrapped], or null if it is lost for good. */
    fun unwrap(wrapped: ByteArray): ByteArray? = keystore {
        val wrapper = load().getKey(ALIAS, null)
        if (wrapper == null || wrapped.size != WRAPPED_BYTES) return@keystore null
        try {
            val cipher = Cipher.getInstance(TRANSFORMATION)
            cipher.init(Cipher.DECRYPT_MODE, wrapper, GCMParameterSpec(8 * TAG_BYTES, wrapped.copyOf(NONCE_BYTES)))
            cipher.doFinal(wrapped, NONCE_BYTES, wrapped.size - NONCE_BYTES)
        } catch (_: AEADBadTagException) {
            null
        } catch (_: KeyPermanentlyInvalidatedException) {
            null
        }
    }

    fun delete() = keystore { load().deleteEntry(ALIAS) }

    private fun load() = KeyStore.getInstance(PROVIDER).apply { load(null) }

    /** Keystores throw many kinds of exception, unchecked ones too. None but those above proves that a key is lost. */
    private fun <T> keystore(action: () -> T): T =
        try {
            action()
        } catch (cause: Exception) {
            throw FaceRecException(Code.KEY_UNAVAILABLE, "the Keystore failed: $cause", cause)
        }
}
