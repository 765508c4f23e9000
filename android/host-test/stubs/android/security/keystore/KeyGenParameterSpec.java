package android.security.keystore;

public final class KeyGenParameterSpec implements java.security.spec.AlgorithmParameterSpec {
    private String alias;
    private int size;

    private KeyGenParameterSpec() {}

    public String getKeystoreAlias() { return alias; }
    public int getKeySize() { return size; }

    public static final class Builder {
        private final KeyGenParameterSpec spec = new KeyGenParameterSpec();

        public Builder(String alias, int purposes) { spec.alias = alias; }
        public Builder setBlockModes(String... modes) { return this; }
        public Builder setEncryptionPaddings(String... paddings) { return this; }
        public KeyGenParameterSpec build() { return spec; }

        public Builder setKeySize(int size) {
            spec.size = size;
            return this;
        }
    }
}
