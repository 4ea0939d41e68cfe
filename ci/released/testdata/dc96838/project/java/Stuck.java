/** Its shutdown hook never returns. */
public class Stuck {
    public static void main(String[] args) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            while (true) java.util.concurrent.locks.LockSupport.park();
        }));
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}
