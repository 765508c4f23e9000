package dev.facerec

import android.graphics.Bitmap
import android.graphics.ImageFormat
import android.media.Image
import java.nio.ByteBuffer

/**
 * A picture. Each `rotationDegrees` is the clockwise turn that makes it upright, as CameraX gives it; boxes that come
 * back are in the upright picture.
 */
public class Frame private constructor(private val pixelsNow: () -> Any, vararg layout: Int) {
    /** The format, width, height and rotation, and each plane's row stride and pixel stride. */
    internal val layout: IntArray = layout.copyOf(10)

    internal val pixels: Any
        get() = pixelsNow()

    public companion object {
        private const val YUV_420_888 = 0
        private const val NV21 = 1
        private const val RGBA = 2

        /** A camera's `YUV_420_888` image, read in place and whole. Keep it open until the call that takes it returns. */
        @JvmStatic
        public fun of(image: Image, rotationDegrees: Int): Frame {
            if (image.format != ImageFormat.YUV_420_888) {
                throw FaceRecException(FaceRecException.Code.INVALID_FRAME, "the image's format must be YUV_420_888")
            }
            val (y, u, v) = image.planes
            // Asked for at each use, so that a closed image throws where its old buffers would point at freed memory.
            val buffers = { image.planes.let { planes -> Array(3) { planes[it].buffer.duplicate().also(::rewind).slice() } } }
            return Frame(
                buffers, YUV_420_888, image.width, image.height, rotationDegrees,
                y.rowStride, y.pixelStride, u.rowStride, u.pixelStride, v.rowStride, v.pixelStride,
            )
        }

        /** A copy of a bitmap's pixels. */
        @JvmStatic
        @JvmOverloads
        public fun of(bitmap: Bitmap, rotationDegrees: Int = 0): Frame {
            // ARGB_8888 is red, green, blue, alpha in memory.
            val rgba = if (bitmap.config == Bitmap.Config.ARGB_8888) bitmap else bitmap.copy(Bitmap.Config.ARGB_8888, false)
            rgba ?: throw FaceRecException(FaceRecException.Code.INVALID_FRAME, "the bitmap cannot be made ARGB_8888")
            val bytes = ByteArray(rgba.byteCount)
            rgba.copyPixelsToBuffer(ByteBuffer.wrap(bytes))
            return Frame({ bytes }, RGBA, rgba.width, rgba.height, rotationDegrees, rgba.rowBytes)
        }

        /** NV21 with no padding. Leave the bytes unchanged until the call that takes the frame returns. */
        @JvmStatic
        public fun ofNv21(bytes: ByteArray, width: Int, height: Int, rotationDegrees: Int): Frame =
            Frame({ bytes }, NV21, width, height, rotationDegrees)

        /** The app may have read from the buffer. As a `Buffer`, since old Android lacks `ByteBuffer`'s override. */
        private fun rewind(buffer: java.nio.Buffer) {
            buffer.rewind()
        }
    }
}
