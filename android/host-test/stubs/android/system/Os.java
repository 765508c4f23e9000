package android.system;

import java.io.FileDescriptor;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

public final class Os {
    private static final int EIO = 5;
    private static final Map<FileDescriptor, FileChannel> OPEN = new ConcurrentHashMap<>();

    private interface Call { void run() throws IOException; }

    private static void call(String name, Call call) throws ErrnoException {
        try {
            call.run();
        } catch (IOException cause) {
            throw new ErrnoException(name, EIO, cause);
        }
    }

    public static FileDescriptor open(String path, int flags, int mode) throws ErrnoException {
        FileDescriptor descriptor = new FileDescriptor();
        call("open", () -> OPEN.put(descriptor, FileChannel.open(Path.of(path))));
        return descriptor;
    }

    public static void fsync(FileDescriptor descriptor) throws ErrnoException {
        call("fsync", () -> OPEN.get(descriptor).force(true));
    }

    public static void close(FileDescriptor descriptor) throws ErrnoException {
        call("close", () -> OPEN.remove(descriptor).close());
    }

    public static void rename(String from, String to) throws ErrnoException {
        call("rename", () -> Files.move(Path.of(from), Path.of(to), StandardCopyOption.ATOMIC_MOVE));
    }
}
