import CoreImage
import FaceRec
import Security
import XCTest

final class FaceUnlockTests: XCTestCase {
    private let owner = "../Zoë 李 🙂"

    private func photo(_ name: String, format: OSType = kCVPixelFormatType_32BGRA, isSideways: Bool = false) throws -> Frame {
        let url = try XCTUnwrap(Bundle(for: FaceUnlockTests.self).url(forResource: name, withExtension: "jpg"))
        let image = try XCTUnwrap(CIImage(contentsOf: url)).oriented(isSideways ? .left : .up)
        let attributes = [kCVPixelBufferIOSurfacePropertiesKey as String: NSDictionary()] as CFDictionary
        var made: CVPixelBuffer?
        CVPixelBufferCreate(nil, Int(image.extent.width) / 2 * 2, Int(image.extent.height) / 2 * 2, format, attributes, &made)
        let buffer = try XCTUnwrap(made)
        CIContext().render(image, to: buffer)
        return Frame(buffer, orientation: isSideways ? .right : .up)
    }

    private func openStore() throws -> FaceUnlock {
        var options = UnlockOptions()
        options.liveness = .off
        return try FaceUnlock(options: options)
    }

    private func assertOpeningFails(_ code: FaceRecError.Code) {
        XCTAssertThrowsError(try openStore()) { error in
            let failure = error as? FaceRecError
            XCTAssertEqual(failure?.code, code)
        }
    }

    override func setUpWithError() throws {
        try FaceUnlock.erase()
        let unlock = try openStore()
        let enrollment = try unlock.startEnrollment()
        try enrollment.addPhoto(photo("obama-1"))
        try unlock.save(owner, from: enrollment)
    }

    func testSelfTest() {
        XCTAssertNoThrow(try Engine.selfTest())
    }

    func testEveryFormatShowsTheSamePicture() throws {
        for format in [kCVPixelFormatType_420YpCbCr8BiPlanarFullRange, kCVPixelFormatType_420YpCbCr8BiPlanarVideoRange] {
            let result = try Engine().compare(photo("obama-1"), photo("obama-1", format: format, isSideways: true))
            XCTAssertGreaterThan(result.score, 0.9)
        }
    }

    func testTheLockoutSurvivesRestartsUntilThePasscode() throws {
        for _ in 1...5 {
            XCTAssertNotEqual(try openStore().feed(photo("biden")), .accepted(name: owner))
        }
        let unlock = try openStore()
        XCTAssertGreaterThan(try unlock.cancel().retryAfter, 0)
        try unlock.resetLockout()
        XCTAssertEqual(try unlock.feed(photo("obama-2")), .accepted(name: owner))
    }

    func testTheStoreHasOneOwnerAtATime() throws {
        let first = try openStore()
        withExtendedLifetime(first) { assertOpeningFails(.inUse) }
    }

    func testALostKeyIsReported() throws {
        SecItemDelete([kSecClass as String: kSecClassGenericPassword] as CFDictionary)
        assertOpeningFails(.keyLost)
        try FaceUnlock.erase()
        XCTAssertEqual(try openStore().names, [])
    }
}
