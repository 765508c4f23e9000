@file:JvmName("JniOverhead")

package dev.facerec

import java.io.File

/**
 * Prints what Kotlin and JNI add to a frame. A lock that is locked out takes a frame and returns a step without
 * looking at the picture, so that call is all overhead. It is set against the cheapest real frame, a tracked one.
 */
fun main() {
    val phone = Phone()
    phone.open().use { it.enroll("owner", owner) }
    File(phone.store, "lockout").delete()
    val picture = Picture(640, 480) { _, _ -> 0 }
    val (image, nv21) = CameraImage(picture) to picture.nv21()
    val tracked = 1e3 * Engine.benchmark("frame_tracked", 300).medianMs
    val cold = 1e3 * Engine.benchmark("frame_cold", 100).medianMs
    phone.open().use { unlock ->
        val sources = mapOf("Image" to { Frame.of(image, 90) }, "NV21 bytes" to { Frame.ofNv21(nv21, 640, 480, 90) })
        for ((kind, frame) in sources) {
            val overhead = 1e3 * medianMs(5_000) { check(unlock.feed(frame()) is UnlockStep.LockedOut) }
            val line = "%s: %.1f µs, %.2f%% of a tracked frame (%.0f µs) and %.2f%% of a cold one (%.0f µs)"
            println(line.format(kind, overhead, 100 * overhead / tracked, tracked, 100 * overhead / cold, cold))
        }
    }
}
