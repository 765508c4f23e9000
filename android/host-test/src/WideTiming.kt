@file:JvmName("WideTiming")

package dev.facerec

/** Prints the time of an attempt on frames up to 8K, and of opening stores of up to `arguments[0]` people. */
fun main(arguments: Array<String>) {
    val phone = Phone()
    phone.open().use { unlock ->
        unlock.enroll("owner", owner)
        for ((width, height) in listOf(640 to 480, 7680 to 4320)) {
            val picture = owner.stretched(width, height)
            val frames = mapOf("Image" to Frame.of(CameraImage(picture), 0), "NV21" to Frame.ofNv21(picture.nv21(), width, height, 0))
            for ((kind, frame) in frames) {
                val ms = medianMs(21) { check(unlock.feed(frame) is UnlockStep.Accepted) }
                println("an attempt on %dx%d, %s: %.1f ms".format(width, height, kind, ms))
            }
        }
    }
    for (people in listOf(arguments[0].toInt() / 10, arguments[0].toInt())) {
        phone.open().use { unlock ->
            unlock.startEnrollment().use { enrollment ->
                enrollment.addPhoto(stranger.frame)
                for (number in unlock.names.size until people) unlock.save("$number", enrollment)
            }
            val ms = medianMs(21) { check(unlock.feed(owner.frame) is UnlockStep.Accepted) }
            println("an attempt among %d people: %.1f ms".format(people, ms))
        }
        println("opening a store of %d people: %.0f ms".format(people, medianMs(3) { phone.open().close() }))
    }
}
