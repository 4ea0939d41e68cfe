package main

import "github.com/racewindow/racewindow/ci/internal/drive"

// javaSource starts a web server and a pool of jobs, and ends both in a shutdown hook.
const javaSource = `import com.sun.net.httpserver.HttpServer;
import java.io.FileOutputStream;
import java.net.InetSocketAddress;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.logging.Logger;

public class Service {
    static void touch(String name) {
        try {
            new FileOutputStream(name).close();
        } catch (java.io.IOException e) {
            throw new java.io.UncheckedIOException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        var server = HttpServer.create(new InetSocketAddress("127.0.0.1", 8080), 0);
        var jobs = Executors.newScheduledThreadPool(2);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            jobs.shutdown();
            server.stop(0);
        }));
        server.start();
        Logger.getLogger("service").info("listening");
        jobs.scheduleAtFixedRate(() -> touch("job"), 50, 50, TimeUnit.MILLISECONDS);
        System.out.println("up");
        Thread.sleep(20);
        touch("` + aimedFile + `");
    }
}`

// javaService returns a new folder in which "java Service" runs that program.
func javaService(b *drive.Bench) string {
	dir := folderWith(b, map[string]string{"Service.java": javaSource})
	runIn(dir, "javac", "Service.java")
	return dir
}
