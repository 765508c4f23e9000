package dev.facerec

import dev.facerec.FaceRecException.Code
import dev.facerec.UnlockStep.Accepted
import java.io.File
import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Before
import org.junit.Test

class StoreTest {
    private val phone = Phone()

    @Before fun enroll() = phone.open().use { it.enroll("owner", owner) }

    @Test fun namesStayText() {
        phone.open().use { it.remove("owner") }
        for (name in listOf("../x", "CON", "Zoë 李", "🙂 ok", "x".repeat(255))) {
            phone.open().use { it.enroll(name, owner) }
            phone.open().use {
                assertEquals(listOf(name), it.names)
                assertEquals(Accepted(name), it.attempt(ownerLater.frame))
                it.remove(name.replace("ë", "e\u0308"))
                assertFails(Code.INVALID_ARGUMENT) { it.feed(ownerLater.frame) }
            }
        }
        assertEquals(setOf("key", "lock", "lockout"), phone.contents().keys)
        assertEquals(listOf(phone.store), phone.noBackupFilesDir.listFiles()!!.toList())
    }

    @Test fun badNamesChangeNothing() = phone.open().use {
        val before = phone.templates()
        for (name in listOf("", "a\u0000b", "\uD83D", "x".repeat(256))) {
            assertFails(Code.INVALID_ARGUMENT) { it.enroll(name, owner) }
        }
        assertEquals(before, phone.templates())
    }

    @Test fun aLostKeyIsReportedAndOnlyEraseDeletes() {
        FakeKeystore.secretKeys.clear()
        val before = phone.contents()
        assertFails(Code.KEY_LOST) { phone.open() }
        assertEquals(before, phone.contents())
        FaceUnlock.erase(phone)
        phone.open().use {
            assertEquals(emptyList<String>(), it.names)
            it.enroll("owner", owner)
            assertEquals(Accepted("owner"), it.attempt(ownerLater.frame))
        }
    }

    @Test fun aDamagedOrMissingKeyFileIsALostKey() {
        val file = File(phone.store, "key")
        for (damage in listOf({ file.writeBytes(file.readBytes().reversedArray()) }, { file.writeText("") }, { file.delete() })) {
            damage()
            assertFails(Code.KEY_LOST) { phone.open() }
        }
    }

    @Test fun aKeystoreThatFailsForAWhileLosesNothing() {
        FakeKeystore.isBroken = true
        assertFails(Code.KEY_UNAVAILABLE) { phone.open() }
        FakeKeystore.isBroken = false
        phone.open().use { assertEquals(Accepted("owner"), it.attempt(ownerLater.frame)) }
    }

    @Test fun deletingTheRecordLocksOut() {
        File(phone.store, "lockout").delete()
        phone.open().use { assertTrue(it.feed(ownerLater.frame) is UnlockStep.LockedOut) }
    }

    @Test fun aDamagedOrCopiedTemplateUnlocksNothingAndSparesTheOthers() {
        val file = phone.templates().single()
        phone.open().use { it.enroll("other", stranger) }
        file.copyTo(File(phone.store, "copy.template"))
        file.writeBytes(file.readBytes().also { it[it.lastIndex]++ })
        phone.open().use {
            assertEquals(listOf("other") to 2, it.names to it.unreadableTemplates)
            assertTrue(it.attempt(ownerLater.frame) is UnlockStep.Rejected)
        }
    }

    @Test fun theStoreHasOneOwnerAtATime() {
        phone.open().use {
            assertFails(Code.IN_USE) { phone.open() }
            assertFails(Code.IN_USE) { FaceUnlock.erase(phone) }
        }
        assertFails(Code.INVALID_ARGUMENT) { FaceUnlock.open(phone, UnlockOptions().apply { timeoutMs = -1 }) }
        phone.open().use { assertEquals(listOf("owner"), it.names) }
    }
}
