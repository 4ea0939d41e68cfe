import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs an entry every 20 ms, until its hook has it stop. */
public class App {
    static volatile boolean running = true;

    public static void main(String[] args) throws InterruptedException {
        Logger log = LoggerFactory.getLogger(App.class);
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            running = false;
            try {
                main.join();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }));
        System.out.println("up");
        for (int entry = 1; running; entry++) {
            log.warn("entry {}", entry);
            System.out.println("logged " + entry);
            Thread.sleep(20);
        }
    }
}
