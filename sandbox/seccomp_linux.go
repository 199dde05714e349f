package sandbox

import (
	"fmt"
	"runtime"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// socketFilter returns a seccomp program that closes the ways out that no file rule covers.
func socketFilter(allowIP, allowUnix bool) ([]bpf.RawInstruction, error) {
	// These are little-endian, and have no socketcall, whose arguments a filter cannot see.
	var architecture uint32
	switch runtime.GOARCH {
	case "amd64":
		architecture = unix.AUDIT_ARCH_X86_64
	case "arm64":
		architecture = unix.AUDIT_ARCH_AARCH64
	case "riscv64":
		architecture = unix.AUDIT_ARCH_RISCV64
	default:
		return nil, fmt.Errorf("has no socket filter for %s", runtime.GOARCH)
	}
	// Offsets in struct seccomp_data.
	const callAt, architectureAt, firstArgumentAt, secondArgumentAt = 0, 4, 16, 24
	const x32Calls, socketTypeMask = 0x40000000, 0xF
	var (
		allow   = bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
		deny    = bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
		unknown = bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
		program []bpf.Instruction
	)
	load := func(offset uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: offset, Size: 4} }
	when := func(test bpf.JumpTest, value uint32, then ...bpf.Instruction) []bpf.Instruction {
		return append([]bpf.Instruction{bpf.JumpIf{Cond: test, Val: value, SkipFalse: uint8(len(then))}}, then...)
	}
	// only allows a call if an argument, under a mask, has one of the values.
	only := func(call, argument, mask uint32, values ...uint32) {
		check := []bpf.Instruction{load(argument), bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: mask}}
		for _, value := range values {
			check = append(check, when(bpf.JumpEqual, value, allow)...)
		}
		program = append(program, when(bpf.JumpEqual, call, append(check, deny)...)...)
	}

	// Another instruction set has other call numbers.
	program = append(program, load(architectureAt))
	program = append(program, when(bpf.JumpNotEqual, architecture, bpf.RetConstant{Val: unix.SECCOMP_RET_KILL_PROCESS})...)
	program = append(program, load(callAt))
	program = append(program, when(bpf.JumpGreaterOrEqual, x32Calls, unknown)...)
	// io_uring makes sockets unseen, and the kernel's keyrings hold credentials.
	for _, call := range []uint32{unix.SYS_IO_URING_SETUP, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY} {
		program = append(program, when(bpf.JumpEqual, call, unknown)...)
	}
	families := []uint32{unix.AF_NETLINK}
	if allowIP {
		families = append(families, unix.AF_INET, unix.AF_INET6)
	}
	if allowUnix {
		families = append(families, unix.AF_UNIX)
	}
	only(unix.SYS_SOCKET, firstArgumentAt, ^uint32(0), families...)
	if !allowUnix {
		// One of a datagram pair could still send to any address.
		only(unix.SYS_SOCKETPAIR, secondArgumentAt, socketTypeMask, unix.SOCK_STREAM, unix.SOCK_SEQPACKET)
	}
	return bpf.Assemble(append(program, allow))
}
