import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/** Logs an entry every 20 ms, until its hook has it stop. Log4j stops in a hook of its own. */
public class App {
    static volatile boolean running = true;

    public static void main(String[] args) throws InterruptedException {
        Logger log = LogManager.getLogger(App.class);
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
            log.info("entry {}", entry);
            System.out.println("logged " + entry);
            Thread.sleep(20);
        }
    }
}
