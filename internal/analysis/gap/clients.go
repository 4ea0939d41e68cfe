package gap

// The codes of clients.
var (
	NoneServed     = define("none-served", Always, "A client was never served.")
	NoneIdle       = define("none-idle", UnlessViolated, "No connection of idle had had its answer by the signal.")
	MostlyRaced    = define("mostly-raced", UnlessViolated, "Over half of a client's requests in flight were raced.")
	NoneInFlight   = define("none-in-flight", Never, "One of several clients never had anything in flight.")
	NoneKept       = define("none-kept", Never, "The server had closed every idle connection before the signal.")
	DropsUnjudged  = define("drops-unjudged", Never, "Requests in flight went unserved, and no rule judges that.")
	LaterUnjudged  = define("later-unjudged", Never, "Requests sent after the signal went unserved, and no rule judges that.")
	CutsUnjudged   = define("cuts-unjudged", Never, "Streams were cut, and no rule judges that.")
	ErrorsUnjudged = define("errors-unjudged", Never, "Streams that had not begun at the signal were answered with an error.")
	LoadEnded      = define("load-ended", Never, "load.command was over before the signal.")
)
