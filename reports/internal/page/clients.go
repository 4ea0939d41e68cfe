package page

// Client is the connections of one client in one trial. Its times are in µs from the signal.
type Client struct {
	Title string `json:"title"`
	Lanes []Lane `json:"lanes"`
}

// Lane is one connection, or stands for the operations that got none.
type Lane struct {
	Number  int    `json:"number"` // 0 for none
	Opened  int    `json:"opened"`
	Ended   int    `json:"ended"`
	EndedBy string `json:"endedBy"`
	// Unlisted counts the operations that it carried, and that have no bar.
	Unlisted int      `json:"unlisted"`
	Notices  []Notice `json:"notices"`
	Bars     []Bar    `json:"bars"`
}

// Notice is a server's warning that it would end a connection.
type Notice struct {
	At   int    `json:"at"`
	Text string `json:"text"`
}

// Bar is one operation.
type Bar struct {
	ID    int    `json:"id"`
	Began int    `json:"began"`
	Took  int    `json:"took"`
	Look  Look   `json:"look"`
	Text  string `json:"text"`
}

// Look is how a bar is drawn.
type Look string

// The looks of a bar, which the legend shows as they are.
const (
	Served     Look = "served"
	TurnedAway Look = "refused or raced"
	Lost       Look = "dropped or cut"
	Failed     Look = "not served otherwise"
)
