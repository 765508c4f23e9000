import CryptoKit
import Foundation

/// A folder with the lockout record and a sealed file a person. One object has it open at a time.
final class Store {
    static let recordFile = "lockout"

    private let folder: URL
    private let descriptor: Int32

    init() throws {
        let folder = try Store.storage { try Store.makeFolder() }
        let descriptor = open(folder.path, O_RDONLY | O_CLOEXEC)
        guard descriptor >= 0 else { throw Store.lastError() }
        // Two owners would each count their own failures.
        guard flock(descriptor, LOCK_EX | LOCK_NB) == 0 else {
            close(descriptor)
            throw FaceRecError(.inUse, "another FaceUnlock is open; release it first")
        }
        self.folder = folder
        self.descriptor = descriptor
    }

    deinit {
        close(descriptor)
    }

    private static func makeFolder() throws -> URL {
        let files = FileManager.default
        let parent = try files.url(for: .applicationSupportDirectory, in: .userDomainMask, appropriateFor: nil, create: true)
        var folder = parent.appendingPathComponent("facerec", isDirectory: true)
        try files.createDirectory(at: folder, withIntermediateDirectories: true)
        // The key never moves to another device, so a restored copy could never be read.
        var values = URLResourceValues()
        values.isExcludedFromBackup = true
        try folder.setResourceValues(values)
        return folder
    }

    /// A hash, so that any name is a safe file name.
    static func templateFile(_ name: String) -> String {
        let digits = SHA256.hash(data: Data(name.utf8)).map { String(format: "%02x", $0) }
        return digits.joined() + ".template"
    }

    func files() throws -> [String] {
        try Store.storage { try FileManager.default.contentsOfDirectory(atPath: folder.path).sorted() }
    }

    func templateFiles() throws -> [String] {
        try files().filter { $0.hasSuffix(".template") }
    }

    func read(_ file: String) throws -> [UInt8]? {
        let url = folder.appendingPathComponent(file)
        guard FileManager.default.fileExists(atPath: url.path) else { return nil }
        let data = try Store.storage { try Data(contentsOf: url) }
        return [UInt8](data)
    }

    /// Replaces a file in one step, and returns once it would survive a power cut.
    func write(_ file: String, _ bytes: UnsafeBufferPointer<UInt8>) throws {
        let unfinished = openat(descriptor, "unfinished", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0o600)
        guard unfinished >= 0 else { throw Store.lastError() }
        defer { close(unfinished) }
        let isWritten = Darwin.write(unfinished, bytes.baseAddress, bytes.count) == bytes.count
        guard isWritten, Store.flush(unfinished), renameat(descriptor, "unfinished", descriptor, file) == 0,
              Store.flush(descriptor) else { throw Store.lastError() }
    }

    func delete(_ file: String) throws {
        let isGone = unlinkat(descriptor, file, 0) == 0 || errno == ENOENT
        guard isGone, Store.flush(descriptor) else { throw Store.lastError() }
    }

    /// On Apple's systems, `fsync` leaves the bytes in the drive's cache.
    private static func flush(_ descriptor: Int32) -> Bool {
        fcntl(descriptor, F_FULLFSYNC) == 0
    }

    private static func lastError() -> FaceRecError {
        FaceRecError(.storage, "the store failed: " + String(cString: strerror(errno)))
    }

    private static func storage<T>(_ action: () throws -> T) throws -> T {
        do {
            return try action()
        } catch {
            throw FaceRecError(.storage, "the store failed: " + error.localizedDescription)
        }
    }
}
