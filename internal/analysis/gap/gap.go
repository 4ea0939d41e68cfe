// Package gap names what a run can fail to cover. docs/held.md lists the same codes.
package gap

import "github.com/racewindow/racewindow/scenarios/topology"

// Gap is something that a run did not cover.
type Gap struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Shortfall is set if it was meant to be covered, so that the run cannot hold. Any other
	// gap only states the run's scope.
	Shortfall bool `json:"shortfall"`
}

// Of returns the gap with the name of the run or the side that has it.
func (g Gap) Of(owner string) Gap {
	g.Message = owner + ": " + g.Message
	return g
}

// Code is a kind of gap.
type Code string

// Weight is when a gap is a shortfall.
type Weight int

// The weights.
const (
	Never Weight = iota
	Always
	// UnlessViolated is for what a violation can bring about, or makes of no interest.
	UnlessViolated
	// PastThreshold leaves it to whoever finds the gap to say if too much is lacking.
	PastThreshold
	// IfUnproven is for what keeps a comparison from showing a change.
	IfUnproven
)

// Entry is what is known of a code.
type Entry struct {
	Weight  Weight
	Meaning string
}

// Table has every code.
var Table = map[Code]Entry{}

func define(code Code, weight Weight, meaning string) Code {
	Table[code] = Entry{weight, meaning}
	return code
}

// scopeInFormat1 has the codes that were no shortfall when format 1 was stored.
var scopeInFormat1 = map[Code]bool{}

func (c Code) wasScope() Code {
	scopeInFormat1[c] = true
	return c
}

// Weight returns that of the code in a run of today's format, or of format 1.
func (c Code) Weight(inFormat1 bool) Weight {
	if inFormat1 && scopeInFormat1[c] {
		return Never
	}
	return Table[c].Weight
}

// The codes.
var (
	// Rules.
	RuleUntested      = define("rule-untested", UnlessViolated, "No trial tested a rule.")
	RuleTied          = define("rule-tied", UnlessViolated, "Ties left a rule open more often than it was tested.")
	RuleSuspect       = define("rule-suspect", UnlessViolated, "A rule may have been broken.")
	RulePartlyTested  = define("rule-partly-tested", Never, "A rule that you asked for was tested in only some trials.")
	RuleNotApplicable = define("rule-not-applicable", Never, "A rule that you asked for cannot be broken here.")
	NothingTested     = define("nothing-tested", UnlessViolated, "No rule could be broken, as under KILL with nothing to judge what it left.")
	NoStarts          = define("no-starts", Always, "No trial saw a start marker.")

	// Trials.
	NoTrials          = define("no-trials", Always, "There was no trial.")
	TrialsLeft        = define("trials-left", Always, "The run ended before all its trials were made.")
	TrialsSpared      = define("trials-spared", Never, "No number of trials was given, and the budget had room for fewer than 100.")
	TrialsUnjudged    = define("trials-unjudged", PastThreshold, "Trials went wrong, or missed evidence.")
	TrialsAbandoned   = define("trials-abandoned", Always, "The budget ended with trials under way, which may have hung.")
	KilledWhileTraced = define("killed-while-traced", Always, "The grace ran out in a trial that tracing had slowed much, which may have hung.")
	ShardsMissing     = define("shards-missing", Always, "A shard of the run is not at hand.")
	NotRun            = define("not-run", Always, "The suite ended before one of its runs.")
	Damaged           = define("damaged", Always, "A part of the stored run cannot be read.")

	// The stop.
	SignalsLate      = define("signals-late", PastThreshold, "Signals went out well after the span that was asked for.")
	DiedTooSoon      = define("died-too-soon", Always, "A program died of the signal in every trial, and later has a handler.")
	NoShutdownCode   = define("no-shutdown-code", Never, "A program has no handler of its own, and dies of the signal.")
	BufferingUnknown = define("buffering-unknown", Never, "Lines could not be tried on a terminal, as those of a log cannot.")
	Terminal         = define("terminal", Never, "With target.tty, an orphan can go unseen.")
	HelperFailed     = define("helper-failed", UnlessViolated, "A hook failed, and no rule judges that.").wasScope()

	// Sweeps.
	ProfileFailed   = define("profile-failed", Always, "The target could not be profiled.")
	ProfileCut      = define("profile-cut", Always, "A profile ended before its phase did.")
	ProfileFault    = define("profile-fault", UnlessViolated, "The target failed in a profile, and no point showed that.")
	IOUring         = define("io-uring", UnlessViolated, "The target acts through io_uring, where a sweep has no point.")
	LinesUnseen     = define("lines-unseen", UnlessViolated, "A JVM, Python or Node that gets the signal took no agent, and was swept by calls alone.")
	NoPoints        = define("no-points", Always, "There was no point to try.")
	PointsLeft      = define("points-left", PastThreshold, "Points were not tried; those that never came count with them.")
	PointsUnreached = define("points-unreached", PastThreshold, "Points were tried, and never came.")
	PointsUnstable  = define("points-unstable", PastThreshold, "Calls or lines came only by chance, and cannot be aimed at.")
	Span            = define("span", Never, "Only a part of the run was swept, and only at its points.")
	Folded          = define("folded", Never, "The later turns of loops were not swept.")
	Inert           = define("inert", Never, "Calls of children that no other process can see were not swept.")
	NoLineTable     = define("no-line-table", Never, "A process has no lines to sweep.")
	RareLines       = define("rare-lines", Never, "Lines ran too seldom to be aimed at.")
	PointKinds      = define("point-kinds", Never, "--points left out calls, or lines.")
	Only            = define("only", Never, "--only left out points.")
	LongHoldsLeft   = define("long-holds-left", Never, "The budget had no room for some long holds.")
	Spared          = define("spared", Never, "Calls and lines that can seldom show more than others were left to --points all.")
	PairsLeft       = define("pairs-left", Never, "Some pairs of holds were not tried.")
	FewReplays      = define("few-replays", Never, "A replay made too few trials to be sure of showing its case.")
	NoCase          = define("no-case", Never, "No case was saved for some finding.")
	PointMoved      = define("point-moved", Never, "A replay on another version tried only some points.")

	// Several programs.
	OrdersLeft        = define("orders-left", PastThreshold, "No trial had some order that the stopper allows.")
	NotHonoured       = define(Code(topology.NotHonoured), Never, "A Compose file or a manifest asks for what a trial does not do.")
	StandIn           = define(Code(topology.StandIn), Never, "The host's programs stood in for an image.")
	OrderUnheeded     = define(Code(topology.OrderUnheeded), Never, "This stopper does not know a needs or a sidecar.")
	NoUse             = define("no-use", Never, "No program was seen to use another.")
	UnixSocket        = define("unix-socket", Never, "In a sweep, a program could be used unseen, over a Unix socket.")
	UseUnjudged       = define("use-unjudged", Never, "In a declared order, a poll went on after an exit, and did no harm.")
	OrderByTiming     = define("order-by-timing", Never, "Nothing but timing kept a use before an exit.")
	ProgramFinished   = define("program-finished", Never, "A program ended by itself before the stop.")
	ProgramQuit       = define("program-quit", Never, "A program ended during the stop, before its own signal, so its handler was not tested.")
	ProgramRelaunched = define("program-relaunched", Never, "A program failed while the others started, and was launched again.")

	// Deploys.
	NoRollout      = define(Code(topology.NoRollout), Never, "One pod was stopped, and its workload was not replaced, or left to complete.")
	ReloadUnseen   = define("reload-unseen", Never, "Nothing showed that the program took the reload up.")
	DeployUnloaded = define("deploy-unloaded", Never, "A reload or a rollout had no client.")

	// Comparisons.
	LessTested   = define("less-tested", IfUnproven, "The after side tested a rule under a tenth as often, or a program that it no longer stops.").wasScope()
	PlaceUntried = define("place-untried", IfUnproven, "The after side was not swept at the place of a finding, which it may still have.")
	ShutdownGone = define("shutdown-gone", IfUnproven, "A program ran shutdown code before, and now only dies of the signal, or of KILL.")
	SidesUnlike  = define("sides-unlike", IfUnproven, "The files of a command that judges or loads the target differ between the sides.").wasScope()
)
