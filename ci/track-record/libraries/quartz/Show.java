import org.quartz.simpl.SimpleThreadPool;

/** Gives new pools a job and shuts them down, until that hangs. */
public class Show {
    public static void main(String[] args) throws Exception {
        for (int round = 1; round <= 20_000; round++) {
            SimpleThreadPool pool = new SimpleThreadPool(1, Thread.NORM_PRIORITY);
            pool.setInstanceName("show");
            pool.initialize();
            Thread stopper = new Thread(() -> {
                pool.runInThread(Thread::onSpinWait);
                pool.shutdown(true);
            });
            stopper.start();
            stopper.join(10_000);
            if (stopper.isAlive()) {
                System.out.println("FAULT in round " + round + ": after 10 s, shutdown still waits for a job that will never run");
                System.exit(1);
            }
        }
    }
}
