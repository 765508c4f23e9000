import CFaceRec
import CoreVideo
import Foundation
import ImageIO

/// A camera's 420f, 420v or BGRA picture, which is read in place. Boxes that come back are in the upright picture.
public struct Frame {
    private let buffer: CVPixelBuffer
    private let orientation: CGImagePropertyOrientation

    public init(_ buffer: CVPixelBuffer, orientation: CGImagePropertyOrientation = .up) {
        self.buffer = buffer
        self.orientation = orientation
    }

    func read(_ call: (UnsafePointer<facerec_frame>) -> facerec_status) throws {
        guard CVPixelBufferLockBaseAddress(buffer, .readOnly) == kCVReturnSuccess else {
            throw FaceRecError(.invalidFrame, "the pixel buffer cannot be locked")
        }
        defer { CVPixelBufferUnlockBaseAddress(buffer, .readOnly) }

        var frame = facerec_frame()
        frame.width = UInt32(clamping: CVPixelBufferGetWidth(buffer))
        frame.height = UInt32(clamping: CVPixelBufferGetHeight(buffer))
        // Both count as EXIF does.
        frame.orientation = orientation.rawValue
        let format = CVPixelBufferGetPixelFormatType(buffer)
        switch format {
        case kCVPixelFormatType_32BGRA:
            frame.format = UInt32(FACEREC_FORMAT_BGRA)
            let stride = CVPixelBufferGetBytesPerRow(buffer)
            frame.planes.0 = plane(CVPixelBufferGetBaseAddress(buffer), stride, CVPixelBufferGetHeight(buffer))
        case kCVPixelFormatType_420YpCbCr8BiPlanarFullRange, kCVPixelFormatType_420YpCbCr8BiPlanarVideoRange:
            frame.format = UInt32(FACEREC_FORMAT_NV12)
            frame.color = color(isFullRange: format == kCVPixelFormatType_420YpCbCr8BiPlanarFullRange)
            frame.planes.0 = plane(at: 0)
            frame.planes.1 = plane(at: 1)
        default:
            throw FaceRecError(.invalidFrame, "the pixel format must be 420f, 420v or BGRA")
        }
        try check(call(&frame))
    }

    private func plane(at index: Int) -> facerec_plane {
        let stride = CVPixelBufferGetBytesPerRowOfPlane(buffer, index)
        return plane(CVPixelBufferGetBaseAddressOfPlane(buffer, index), stride, CVPixelBufferGetHeightOfPlane(buffer, index))
    }

    private func plane(_ start: UnsafeMutableRawPointer?, _ stride: Int, _ rows: Int) -> facerec_plane {
        let data = UnsafeRawPointer(start)?.assumingMemoryBound(to: UInt8.self)
        return facerec_plane(data: data, length: stride * rows, row_stride: stride, pixel_stride: 0)
    }

    private func color(isFullRange: Bool) -> UInt32 {
        let matrix = CVBufferCopyAttachment(buffer, kCVImageBufferYCbCrMatrixKey, nil) as? String
        if matrix == (kCVImageBufferYCbCrMatrix_ITU_R_709_2 as String) {
            return UInt32(isFullRange ? FACEREC_COLOR_BT709_FULL : FACEREC_COLOR_BT709_VIDEO)
        }
        return UInt32(isFullRange ? FACEREC_COLOR_BT601_FULL : FACEREC_COLOR_BT601_VIDEO)
    }
}
