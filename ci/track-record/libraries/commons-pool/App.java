import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.*;

/** Borrows an object every 20 ms, and returns it. Its hook closes the pool, and waits until it has noticed. */
public class App extends BasePooledObjectFactory<Integer> {
    final AtomicInteger made = new AtomicInteger();

    public Integer create() {
        int id = made.incrementAndGet();
        System.out.println("made " + id);
        return id;
    }

    public PooledObject<Integer> wrap(Integer id) {
        return new DefaultPooledObject<>(id);
    }

    public void destroyObject(PooledObject<Integer> pooled) {
        System.out.println("destroyed " + pooled.getObject());
    }

    public static void main(String[] args) throws Exception {
        GenericObjectPoolConfig<Integer> config = new GenericObjectPoolConfig<>();
        config.setJmxEnabled(false);
        GenericObjectPool<Integer> pool = new GenericObjectPool<>(new App(), config);
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            pool.close();
            try {
                main.join();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }));
        System.out.println("up");
        try {
            while (true) {
                pool.returnObject(pool.borrowObject());
                Thread.sleep(20);
            }
        } catch (IllegalStateException closed) {
            System.out.println(closed.getMessage());
        }
    }
}
