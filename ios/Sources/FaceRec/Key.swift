import CFaceRec
import Foundation
import Security

/// The secret that seals the store. It is wiped when released.
final class Key {
    let count = Int(FACEREC_KEY_BYTES)
    let bytes = UnsafeMutablePointer<UInt8>.allocate(capacity: Int(FACEREC_KEY_BYTES))

    private init() {}

    deinit {
        _ = memset_s(bytes, count, 0, count)
        bytes.deallocate()
    }

    static func generate() throws -> Key {
        let key = Key()
        try check(facerec_key_generate(key.bytes, key.count))
        return key
    }

    /// The Keychain's key, or nil if it is sure to have none.
    static func load() throws -> Key? {
        var query = item
        query[kSecReturnData as String] = true
        var found: CFTypeRef?
        let status = SecItemCopyMatching(query as CFDictionary, &found)
        if status == errSecItemNotFound { return nil }
        try checkKeychain(status)
        let key = Key()
        guard let data = found as? Data, data.count == key.count else { return nil }
        data.copyBytes(to: key.bytes, count: key.count)
        return key
    }

    /// Puts it in the Keychain, in place of the last, and such that it never moves to another device.
    func save() throws {
        try Key.delete()
        var attributes = Key.item
        attributes[kSecAttrAccessible as String] = kSecAttrAccessibleWhenUnlockedThisDeviceOnly
        attributes[kSecValueData as String] = Data(bytes: bytes, count: count)
        try Key.checkKeychain(SecItemAdd(attributes as CFDictionary, nil))
    }

    static func delete() throws {
        let status = SecItemDelete(item as CFDictionary)
        if status != errSecItemNotFound { try checkKeychain(status) }
    }

    private static var item: [String: Any] {
        [
            kSecClass as String: kSecClassGenericPassword,
            kSecAttrService as String: "dev.facerec",
            kSecAttrAccount as String: "store",
        ]
    }

    private static func checkKeychain(_ status: OSStatus) throws {
        if status != errSecSuccess { throw FaceRecError(.keyUnavailable, "the Keychain failed with status \(status)") }
    }
}
