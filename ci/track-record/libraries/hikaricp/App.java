import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;

/** Runs a query every 20 ms. Its hook closes the pool under it, and waits until it has noticed. */
public class App {
    static void query(HikariDataSource pool) {
        try {
            while (true) {
                try (Connection connection = pool.getConnection()) {
                    connection.createStatement().execute("SELECT 1");
                }
                Thread.sleep(20);
            }
        } catch (SQLException | InterruptedException closed) {
            System.out.println(closed);
        }
    }

    public static void main(String[] args) {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl("jdbc:h2:mem:app;DB_CLOSE_ON_EXIT=FALSE");
        config.setMaximumPoolSize(2);
        HikariDataSource pool = new HikariDataSource(config);
        Thread worker = new Thread(() -> query(pool), "worker");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            pool.close();
            try {
                worker.join();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }));
        worker.start();
        System.out.println("up");
    }
}
