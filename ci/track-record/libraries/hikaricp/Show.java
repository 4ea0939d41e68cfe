import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.SQLException;

/** Closes pools under threads that borrow from them, until one of those goes on waiting. */
public class Show {
    public static void main(String[] args) throws InterruptedException {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl("jdbc:h2:mem:app");
        config.setMaximumPoolSize(2);
        for (int round = 1; round <= 5_000; round++) {
            HikariDataSource pool = new HikariDataSource(config);
            Thread borrower = new Thread(() -> {
                try {
                    while (true) {
                        pool.getConnection().close();
                    }
                } catch (SQLException closed) {
                    // as it should be
                }
            });
            borrower.start();
            Thread.sleep(1);
            pool.close();
            borrower.join(5_000);
            if (borrower.isAlive()) {
                System.out.println("FAULT in round " + round + ": 5 s after the close, getConnection still waits");
                System.exit(1);
            }
        }
    }
}
