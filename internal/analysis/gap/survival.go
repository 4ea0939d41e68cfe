package gap

// The codes of restarts and files.
var (
	FailsAlone      = define("fails-alone", Always, "The target failed, or did not end, in an undisturbed run.")
	NoFile          = define("no-file", Always, "A glob of intact never matched, or replaced found no file of a service.")
	FilesUntouched  = define("files-untouched", Always, "A service wrote no file under intact in any trial.")
	FilesUnchecked  = define("files-unchecked", Never, "Some files that the target replaces could not be checked in full.")
	RecoveryUnshown = define("recovery-unshown", Never, "Some second lives were stopped soon after they were ready.")
	SecondStop      = define("second-stop", Never, "A second life had to be killed at its own stop, which exit allows.")
	PowerLoss       = define("power-loss", Never, "Only the process died, so a missing fsync cannot show.")
	DiskUnused      = define("disk-unused", UnlessViolated, "No file was changed before a power cut, or no write found the disk full.")
	StatesLeft      = define("states-left", Never, "A power cut could have left further states, which mix those that were tried.")
	LossUnjudged    = define("loss-unjudged", Never, "A fault of the disk cost a file some data, and no rule says what should be in it.")
)
