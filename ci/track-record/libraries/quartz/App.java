import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.quartz.*;
import org.quartz.impl.DirectSchedulerFactory;

/** Runs a job every 3 ms. Its hook shuts the scheduler down, and waits for the jobs. */
public class App implements Job {
    static final AtomicInteger runs = new AtomicInteger();

    public void execute(JobExecutionContext context) {
        int run = runs.incrementAndGet();
        System.out.println("start " + run);
        LockSupport.parkNanos(1_000_000);
        System.out.println("done " + run);
    }

    public static void main(String[] args) throws SchedulerException {
        DirectSchedulerFactory.getInstance().createVolatileScheduler(2);
        Scheduler scheduler = DirectSchedulerFactory.getInstance().getScheduler();
        SimpleScheduleBuilder often = SimpleScheduleBuilder.simpleSchedule().withIntervalInMilliseconds(3).repeatForever();
        scheduler.scheduleJob(JobBuilder.newJob(App.class).build(), TriggerBuilder.newTrigger().withSchedule(often).build());
        scheduler.start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                scheduler.shutdown(true);
            } catch (SchedulerException e) {
                throw new IllegalStateException(e);
            }
            System.out.println("stopped");
        }));
        System.out.println("up");
    }
}
