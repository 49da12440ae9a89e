package main

import "testing"

func TestABuildThatNeverEndsIsStoppedAndNotRecorded(t *testing.T) {
	u := newUser(t)
	u.useRepo("sleep 600")
	u.expectError([]string{"run", "--from=base", "--to=base", "--build-timeout=300ms"}, "still running after 300ms; --build-timeout")
	u.awaitNoProcess()
	if recorded := u.query("SELECT count(*) FROM failed_builds"); recorded != "0" {
		t.Errorf("%s failed builds were recorded", recorded)
	}
	u.expectError([]string{"run", "--from=base", "--to=base", "--build-timeout=3"}, "with its unit")
	u.expectError([]string{"run", "--from=base", "--to=base", "--max-memory=8"}, "with its unit")
}
