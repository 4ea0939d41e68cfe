package gap

// The codes of clients.
var (
	NoneServed     = define("none-served", Always, "A client was never served.")
	NoneIdle       = define("none-idle", UnlessViolated, "No connection of idle had had its answer by the signal.")
	MostlyRaced    = define("mostly-raced", UnlessViolated, "In a run of format 1, over half of a client's requests in flight were raced.")
	NoneInFlight   = define("none-in-flight", Never, "One of several clients never had anything in flight.")
	NoneKept       = define("none-kept", Never, "The server had closed every idle connection before the signal.")
	DropsUnjudged  = define("drops-unjudged", Never, "Requests went unserved where the scenario kills or freezes a program.")
	LaterUnjudged  = define("later-unjudged", Never, "In a run of format 1, requests sent after the signal went unserved.")
	CutsUnjudged   = define("cuts-unjudged", Never, "Streams were cut where the scenario kills or freezes a program.")
	ErrorsUnjudged = define("errors-unjudged", Never, "In a run of format 1, streams that had not begun at the signal got an error.")
	LoadEnded      = define("load-ended", Never, "load.command was over before the signal.")
)
