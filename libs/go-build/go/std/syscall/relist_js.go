package syscall

// What programs written for Linux commonly name, and js/wasm lacks. No signal ever arrives.
const (
	SIGHUP Signal = iota + 16
	SIGABRT
	SIGALRM
	SIGBUS
	SIGCONT
	SIGFPE
	SIGILL
	SIGPIPE
	SIGSEGV
	SIGSTOP
	SIGTSTP
	SIGTTIN
	SIGTTOU
	SIGUSR1
	SIGUSR2
	SIGWINCH
)

const (
	LOCK_SH = 1
	LOCK_EX = 2
	LOCK_NB = 4
	LOCK_UN = 8
)

// Flock always succeeds, since no other process shares the files.
func Flock(fd int, how int) error {
	return nil
}
