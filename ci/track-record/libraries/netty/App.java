import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;

/** Gives an event loop a task every 20 ms. Its hook shuts that down gracefully, and waits for both. */
public class App {
    public static void main(String[] args) throws InterruptedException {
        EventLoopGroup group = new NioEventLoopGroup(1);
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            group.shutdownGracefully(0, 1, TimeUnit.SECONDS).syncUninterruptibly();
            try {
                main.join();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }));
        System.out.println("up");
        try {
            for (int task = 1; ; task++) {
                String ran = "ran " + task;
                group.execute(() -> System.out.println(ran));
                System.out.println("accepted " + task);
                Thread.sleep(20);
            }
        } catch (RejectedExecutionException stopped) {
            System.out.println("rejected");
        }
    }
}
