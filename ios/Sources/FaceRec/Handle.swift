import Foundation

/// Owns a C object. One thread uses it at a time, and it is not freed during a call.
final class Handle {
    private let pointer: OpaquePointer
    private let release: (OpaquePointer) -> Void
    private let mutex = NSLock()

    init(_ pointer: OpaquePointer, release: @escaping (OpaquePointer) -> Void) {
        self.pointer = pointer
        self.release = release
    }

    deinit {
        release(pointer)
    }

    func use<T>(_ call: (OpaquePointer) throws -> T) rethrows -> T {
        mutex.lock()
        defer { withExtendedLifetime(self) { mutex.unlock() } }
        return try call(pointer)
    }
}
