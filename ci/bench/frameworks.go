package main

import (
	"fmt"
	"strings"

	"github.com/racewindow/racewindow/ci/internal/drive"
)

const flaskSource = `import time
from flask import Flask, jsonify

app = Flask(__name__)
prices = {"tea": 3, "coffee": 4}


@app.get("/")
def index():
    time.sleep(0.005)
    return jsonify(total=sum(prices.values()))
`

// jettySource hands each request on to a pool, and stops both in a hook.
const jettySource = `import java.io.IOException;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;
import javax.servlet.http.*;
import org.eclipse.jetty.server.*;
import org.eclipse.jetty.server.handler.*;

public class Prices extends AbstractHandler {
    static final ExecutorService counters = Executors.newFixedThreadPool(2);
    static final ConcurrentMap<String, Integer> counts = new ConcurrentHashMap<>();

    public void handle(String path, Request base, HttpServletRequest request, HttpServletResponse response) throws IOException {
        LockSupport.parkNanos(40_000_000);
        counters.execute(() -> counts.merge(path, 1, Integer::sum));
        response.getWriter().println(3);
        base.setHandled(true);
    }

    public static void main(String[] args) throws Exception {
        Server server = new Server(8080);
        StatisticsHandler draining = new StatisticsHandler();
        draining.setHandler(new Prices());
        server.setHandler(draining);
        server.setStopTimeout(5000);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                server.stop();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
            counters.shutdown();
        }));
        server.start();
    }
}`

// frameworks times a whole sweep under load, with no other flag.
func frameworks(b *drive.Bench) {
	runIn(".", "bash", ".ci/install", "gunicorn", "python3-flask", "libjetty9-java")
	classPath := "."
	for jar := range strings.FieldsSeq("jetty9-server jetty9-util jetty9-http jetty9-io servlet-api") {
		classPath += ":/usr/share/java/" + jar + ".jar"
	}
	jetty := folderWith(b, map[string]string{"Prices.java": jettySource})
	runIn(jetty, "javac", "-cp", classPath, "Prices.java")
	defer func() { b.Cwd = "" }()
	for _, server := range []struct {
		name, dir, port, command string
		target                   float64
	}{
		{"Flask on gunicorn", folderWith(b, map[string]string{"app.py": flaskSource}), "8000", "/usr/bin/gunicorn app:app", 120},
		{"Jetty", jetty, "8080", "java -XX:TieredStopAtLevel=1 -cp " + classPath + " Prices", 300},
	} {
		b.Cwd = server.dir
		swept := b.Run("sweep", append([]string{"--load", "http://localhost:" + server.port + "/", "--"}, strings.Fields(server.command)...)...)
		against(server.name+": a whole sweep", swept.Took.Seconds(), "s", "≤", server.target)
		fmt.Printf("  %d of its %d points are lines, and %d were left. %s\n", swept.Points.Lines, swept.Points.Total, swept.Points.Left, swept.Headline)
	}
}
