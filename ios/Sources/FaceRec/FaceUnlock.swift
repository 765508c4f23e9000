import CFaceRec
import Foundation

/// Face unlock for an app. It owns the key, the enrolled people and the lockout record.
///
/// Any thread may call it, one at a time, but calls compute and touch the disk: keep them off the main thread. They
/// throw `FaceRecError`. Ask for the passcode before `save`, `addLook`, `resetLockout` and `erase`.
public final class FaceUnlock: @unchecked Sendable {
    private let engine: Engine
    private let store: Store
    private let key: Key
    /// Its mutex also guards `enrolled` and the store, and is always taken before any other handle's.
    private let handle: Handle
    private var enrolled = Set<String>()

    /// Opens the app's store, or makes it. Be ready for `keyLost` and `keyUnavailable`.
    public init(options: UnlockOptions = UnlockOptions()) throws {
        let engine = try Engine(pack: options.pack)
        let store = try Store()
        let hasPeople = try !store.templateFiles().isEmpty
        let record = try store.read(Store.recordFile)
        // The Keychain outlives an uninstall and the store does not, so an empty store starts with a new key.
        let storedKey = try (hasPeople || record != nil) ? Key.load() : nil
        if storedKey == nil && hasPeople {
            throw FaceRecError(.keyLost, "the key is lost; erase the store and enrol again")
        }
        let key = try storedKey ?? Key.generate()
        handle = try FaceUnlock.newLock(engine, options, key, record, store)
        self.engine = engine
        self.store = store
        self.key = key
        if storedKey == nil {
            // No key may be left that the new record does not fit: that would be a store that is locked out.
            try Key.delete()
            try resetLockout()
            try key.save()
        }
        try handle.use { try admitStored($0) }
    }

    /// Deletes everyone, the lockout record and the key. Release any open `FaceUnlock` first.
    public static func erase() throws {
        let store = try Store()
        for file in try store.files() { try store.delete(file) }
        try withExtendedLifetime(store) { try Key.delete() }
    }

    /// Who can unlock.
    public var names: [String] { handle.use { _ in enrolled.sorted() } }

    /// The stored templates that are damaged or from a later version. They unlock nothing, and are left as they are.
    public func unreadableTemplates() throws -> Int {
        try handle.use { _ in try Set(store.templateFiles()).subtracting(enrolled.map(Store.templateFile)).count }
    }

    public func startEnrollment() throws -> Enrollment {
        try engine.handle.use { try Enrollment(engine: $0) }
    }

    /// Stores a person, in place of any of that name, which is any text of 1 to 255 bytes.
    public func save(_ name: String, from enrollment: Enrollment) throws {
        try handle.use { lock in
            let person = try finish(enrollment, name)
            defer { facerec_template_free(person) }
            try write(person)
            try admit(person, lock)
        }
    }

    /// Adds a look to someone who is enrolled: with glasses, say. There is room for four.
    public func addLook(_ name: String, from enrollment: Enrollment) throws {
        try handle.use { lock in
            let look = try finish(enrollment, name)
            defer { facerec_template_free(look) }
            let person = try read(Store.templateFile(nameIn(look)))
            defer { facerec_template_free(person) }
            try engine.handle.use { try check(facerec_template_add_look($0, person, look)) }
            try write(person)
            try admit(person, lock)
        }
    }

    /// Forgets a person, if there is one of that name.
    public func remove(_ name: String) throws {
        let known = try spelling(name)
        try handle.use { lock in
            try check(facerec_lock_remove(lock, known))
            enrolled.remove(known)
            try store.delete(Store.templateFile(known))
        }
    }

    /// Takes the next frame of an attempt. Unlock only on `accepted`.
    public func feed(_ frame: Frame, verdict: Verdict = Verdict.none) throws -> UnlockStep {
        var step = facerec_step()
        try handle.use { lock in
            try frame.read { facerec_lock_feed(lock, $0, bootTimeMs(), verdict.rawValue, &step) }
        }
        return UnlockStep(step)
    }

    /// Ends any attempt, as when the user leaves the screen, and tells the lockout. A trial that has begun counts.
    @discardableResult
    public func cancel() throws -> Lockout {
        var step = facerec_step()
        try handle.use { try check(facerec_lock_cancel($0, bootTimeMs(), &step)) }
        return Lockout(step)
    }

    /// Forgets all failures.
    public func resetLockout() throws {
        try handle.use { try check(facerec_lock_reset_lockout($0)) }
    }

    private static func newLock(
        _ engine: Engine, _ options: UnlockOptions, _ key: Key, _ record: [UInt8]?, _ store: Store
    ) throws -> Handle {
        var native = options.native
        let context = Unmanaged.passUnretained(store).toOpaque()
        let lock: OpaquePointer = try engine.handle.use { loaded in
            try newHandle { out in
                facerec_lock_new(loaded, &native, key.bytes, key.count, record, record?.count ?? 0, saveRecord, context, out)
            }
        }
        // The lock calls back into the store, so its handle keeps that alive.
        return Handle(lock) { pointer in withExtendedLifetime(store) { facerec_lock_free(pointer) } }
    }

    private func finish(_ enrollment: Enrollment, _ name: String) throws -> OpaquePointer {
        let known = try spelling(name)
        return try enrollment.handle.use { views in try newHandle { facerec_enrollment_finish(views, known, $0) } }
    }

    private func read(_ file: String) throws -> OpaquePointer {
        guard let sealed = try store.read(file) else {
            throw FaceRecError(.invalidArgument, "nobody of that name is enrolled")
        }
        guard !sealed.isEmpty else { throw FaceRecError(.invalidTemplate, "invalid template: it is empty") }
        return try engine.handle.use { loaded in
            try newHandle { facerec_template_open(loaded, key.bytes, key.count, nil, sealed, sealed.count, $0) }
        }
    }

    private func write(_ person: OpaquePointer) throws {
        var sealed: UnsafePointer<UInt8>?
        var length = 0
        try check(facerec_template_seal(person, key.bytes, key.count, &sealed, &length))
        try store.write(Store.templateFile(nameIn(person)), UnsafeBufferPointer(start: sealed, count: length))
    }

    private func admit(_ person: OpaquePointer, _ lock: OpaquePointer) throws {
        try check(facerec_lock_add(lock, person))
        enrolled.insert(nameIn(person))
    }

    private func admitStored(_ lock: OpaquePointer) throws {
        for file in try store.templateFiles() {
            do {
                let person = try read(file)
                defer { facerec_template_free(person) }
                // A copy under another file name would outlive `remove`.
                guard file == Store.templateFile(nameIn(person)) else { continue }
                try admit(person, lock)
                if facerec_template_is_stale(person) { try write(person) }
            } catch let failure as FaceRecError {
                if failure.code != .invalidTemplate && failure.code != .newerFormat { throw failure }
            }
        }
    }
}

private func saveRecord(_ context: UnsafeMutableRawPointer?, _ record: UnsafePointer<UInt8>?, _ length: Int) -> Int32 {
    guard let context = context else { return 1 }
    let store = Unmanaged<Store>.fromOpaque(context).takeUnretainedValue()
    do {
        try store.write(Store.recordFile, UnsafeBufferPointer(start: record, count: length))
        return 0
    } catch {
        return 1
    }
}

private func nameIn(_ person: OpaquePointer) -> String {
    String(cString: facerec_template_name(person))
}

/// One spelling for each name, since keyboards differ in how they write an accent. C would cut it at a NUL.
private func spelling(_ name: String) throws -> String {
    if name.utf8.contains(0) { throw FaceRecError(.invalidArgument, "a name cannot hold a NUL") }
    return name.precomposedStringWithCanonicalMapping
}

/// On Apple's systems this clock runs on during sleep, and the user cannot set it.
private func bootTimeMs() -> UInt64 {
    clock_gettime_nsec_np(CLOCK_MONOTONIC_RAW) / 1_000_000
}
