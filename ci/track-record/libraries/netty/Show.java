import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Shuts event loops down while they are given tasks, until one is neither rejected nor run. */
public class Show {
    public static void main(String[] args) throws InterruptedException {
        for (int round = 1; round <= 20_000; round++) {
            EventLoopGroup group = new NioEventLoopGroup(1);
            AtomicInteger owed = new AtomicInteger();
            Thread feeder = new Thread(() -> {
                try {
                    while (true) {
                        group.execute(owed::decrementAndGet);
                        owed.incrementAndGet();
                    }
                } catch (RejectedExecutionException stopped) {
                    // as it should be
                }
            });
            feeder.start();
            group.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
            feeder.join();
            if (owed.get() > 0) {
                System.out.println("FAULT in round " + round + ": a task was accepted, and never ran");
                System.exit(1);
            }
        }
    }
}
