package reverse

import (
	"testing"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

// routes has each engine on each side. The soak run has every pair.
var routes = []harness.Pairing{
	{Source: servers.MySQL, Target: servers.Postgres}, {Source: servers.Postgres, Target: servers.MariaDB}, {Source: servers.MariaDB, Target: servers.MySQL},
}

func TestThereAndBackAndThere(t *testing.T) {
	t.Parallel()
	for _, route := range harness.InTurn(t, routes) {
		t.Run(route.String(), func(t *testing.T) {
			r := between(t, route.Source, route.Target, tillSchema(route.Source))
			app := openTill(r)
			r.cutOver()
			app.openOnTarget()
			app.wantLive(r.target, r.source)
			if s := r.Await(spec.PhaseFollowingBack); !s.Cutover.IsSealed() || s.WayBack == nil {
				t.Fatalf("%+v", s)
			}
			r.Arm("reverse.resume", harness.Hold)
			r.rollBack()
			r.AwaitHit("reverse.resume")
			if s := r.Status(); s.Phase == spec.PhaseFollowingBack || !s.Rollback.IsSealed() {
				t.Fatalf("after the rollback: %+v", s)
			}
			r.Release("reverse.resume")
			app.wantLive(r.source, r.target)
			if s := r.Await(spec.PhaseFollowing); s.Cutover.IsSealed() || !s.Rollback.IsSealed() || s.WayBack != nil {
				t.Fatalf("%+v", s)
			}
			r.hand("cutover").Want(0)
			app.wantLive(r.target, r.source)
			app.wantEverySaleOnce(t)
			r.Do("complete").Want(0)
			r.Wait().Want(0).Lacks("loaded again", "compared again")
			refuses(t, r.source, "UPDATE till SET n = 0", "fenced")
			r.wantComplete()
		})
	}
}

// A mishap happens once the migration stands at the point, and is over when it returns.
type mishap func(r *run, point string, start func() *harness.Command, proxies [2]*harness.Proxy) *harness.Command

func killed(r *run, point string, start func() *harness.Command, _ [2]*harness.Proxy) *harness.Command {
	r.Arm(point, harness.Die)
	asked := start()
	r.Wait().Want(-1)
	asked.Wait()
	r.Start()
	return asked
}

func lost(side int) mishap {
	return func(r *run, point string, start func() *harness.Command, proxies [2]*harness.Proxy) *harness.Command {
		r.Arm(point, harness.Hold)
		asked := start()
		r.AwaitHit(point)
		before := proxies[side].Refused()
		proxies[side].Down()
		r.Release(point)
		harness.Eventually(r.t, "a step that meets the lost server", func() bool { return proxies[side].Refused() > before+2 })
		proxies[side].Up()
		return asked
	}
}

type trouble struct {
	point string
	mishap
}

func TestMishaps(t *testing.T) {
	endure(t, harness.Pairing{Source: servers.MySQL, Target: servers.Postgres},
		[]trouble{{"cutover.seal", killed}, {"reverse.begin", lost(0)}},
		[]trouble{{"cutover.drain", killed}, {"cutover.seal", lost(1)}, {"cutover.finish", killed}})
}

// endure has the till go on selling through each trouble, of a cutover and of a rollback in turn.
func endure(t *testing.T, route harness.Pairing, cutovers, rollbacks []trouble) {
	r := between(t, route.Source, route.Target, tillSchema(route.Source))
	proxies := [2]*harness.Proxy{harness.NewProxy(t, r.source), harness.NewProxy(t, r.target)}
	r.Source, r.Target = proxies[0].URL, proxies[1].URL
	app := openTill(r)
	r.cutOver()
	app.openOnTarget()
	settled := func(s spec.Status) bool {
		return (s.Phase == spec.PhaseFollowing || s.Phase == spec.PhaseFollowingBack && s.Fence != nil && !s.Fence.Raised) && s.Epoch != 0 && len(s.CutoverRequests) == 0
	}
	for len(cutovers)+len(rollbacks) > 0 {
		back := r.Until("a leg that is under way", settled).Phase.Back()
		command, left, live, fenced := "cutover", &cutovers, r.source, r.target
		if back {
			command, left, live, fenced = "rollback", &rollbacks, r.target, r.source
		}
		app.wantLive(live, fenced)
		if len(*left) == 0 {
			r.hand(command).Want(0)
			continue
		}
		next := (*left)[0]
		*left = (*left)[1:]
		t.Log(command, " at ", next.point)
		answer := next.mishap(r, next.point, func() *harness.Command {
			return r.Background(command, r.ID, "--timeout", harness.Patience.String())
		}, proxies).Wait()
		if after := r.Until("the end of the "+command, settled); answer.Code == 0 && after.Phase.Back() == back {
			t.Fatalf("%s\nand yet it was undone: %+v", answer, after)
		}
	}
	r.Until("a leg that is under way", settled)
	app.wantEverySaleOnce(t)
}
