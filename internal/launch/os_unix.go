//go:build unix

package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// group is a process with its descendants: a process group.
type group struct{ id int }

func startGroup(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return group{}, err
	}
	return group{cmd.Process.Pid}, nil
}

func (g group) kill()  { _ = syscall.Kill(-g.id, syscall.SIGKILL) }
func (group) release() {}

func owner(info os.FileInfo) (uid, gid int) {
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}

func isAbandoned(dir os.FileInfo, pid int) bool {
	uid, _ := owner(dir)
	return uid == os.Geteuid() && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

// checkPermissions refuses a file that another user, root aside, can change or replace.
func checkPermissions(path string, info os.FileInfo) error {
	if uid, _ := owner(info); uid != 0 && uid != os.Geteuid() {
		return fmt.Errorf("is refused, as another user (id %d) owns it and can write it; chown it to yourself or root", uid)
	}
	if othersWrite(info) {
		return fmt.Errorf("is refused, as other users can write it (%v); run chmod go-w on it", info.Mode())
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	for _, dir := range []string{filepath.Dir(path), filepath.Dir(target)} {
		if info, err = os.Stat(dir); err != nil {
			return err
		}
		if info.Mode()&os.ModeSticky == 0 && othersWrite(info) {
			return fmt.Errorf("is refused, as other users can write its directory; run chmod go-w %s", dir)
		}
	}
	return nil
}

func othersWrite(info os.FileInfo) bool {
	_, gid := owner(info)
	return info.Mode()&0o002 != 0 || info.Mode()&0o020 != 0 && !isPrivateGroup(gid)
}

// isPrivateGroup recognises the group of one that many systems give each user,
// along with a umask that lets it write.
func isPrivateGroup(gid int) bool {
	if gid == 0 || gid != os.Getegid() {
		return false
	}
	me, err := user.Current()
	if err != nil {
		return false
	}
	g, err := user.LookupGroupId(strconv.Itoa(gid))
	return err == nil && g.Name == me.Username
}
