import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.*;

/** Answers each request after 100 ms, and has 5 s to stop. */
public class App extends AbstractHandler {
    public void handle(String target, Request base, HttpServletRequest request, HttpServletResponse response) {
        java.util.concurrent.locks.LockSupport.parkNanos(100_000_000);
        base.setHandled(true);
    }

    public static void main(String[] args) throws Exception {
        Server server = new Server(8080);
        server.setHandler(new App());
        server.setStopTimeout(5000);
        server.setStopAtShutdown(true);
        server.start();
    }
}
