package gap

// The codes of restarts and files.
var (
	FailsAlone      = define("fails-alone", Always, "The target failed, or did not end, in an undisturbed run.")
	NoFile          = define("no-file", Always, "A glob of intact never matched, or replaced found no file of a service.")
	FilesUntouched  = define("files-untouched", Always, "A service wrote no file under intact in any trial.")
	FilesUnchecked  = define("files-unchecked", Never, "replaced could not check some files.")
	RecoveryUnshown = define("recovery-unshown", Never, "A second life had only to get ready.")
	SecondStop      = define("second-stop", Never, "A second life had to be killed at its own stop.")
	PowerLoss       = define("power-loss", Never, "Only the process died, so a missing fsync cannot show.")
)
