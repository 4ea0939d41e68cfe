function through {
	"$@" # at:through
}
