import java.io.IOException;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.AbstractHandler;
import org.eclipse.jetty.server.handler.StatisticsHandler;

/** Jetty's graceful stop takes a StatisticsHandler, a stop timeout and its own shutdown hook. */
public class App extends AbstractHandler {
    @Override
    public void handle(String target, Request base, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        base.setHandled(true);
        response.getWriter().println("ok");
    }

    public static void main(String[] args) throws Exception {
        StatisticsHandler counted = new StatisticsHandler();
        counted.setHandler(new App());
        Server server = new Server(8080);
        server.setHandler(counted);
        server.setStopTimeout(5000);
        server.setStopAtShutdown(true);
        server.start();
        server.join();
    }
}
