import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { LogInButton } from "../ui/login-notice.tsx";
import { NotFound, Page } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { AuditLog } from "../views/account/audit.tsx";
import { Members } from "../views/account/members.tsx";
import { Welcome } from "../views/account/welcome.tsx";
import { LoopList } from "../views/loops/list.tsx";
import { LoopPage } from "../views/loops/loop.tsx";
import { NewLoop } from "../views/loops/new.tsx";
import { ChatPage } from "../views/runs/chat.tsx";
import { RunList } from "../views/runs/list.tsx";
import { RunPage } from "../views/runs/run.tsx";
import { UserList } from "../views/users/list.tsx";
import { UserPage } from "../views/users/user.tsx";
import { type Account, type Me, read } from "./api.ts";
import { startFirstReads } from "./first-reads.ts";
import { useAction, useLoad } from "./hooks.ts";
import { keepWorkOf } from "./kept.ts";
import { resumeLogin, useLoginState } from "./login.ts";
import { pathTo } from "./paths.ts";
import { navigate, Redirect, useAddress } from "./router.tsx";
import { Doorstep, lastAccount, Shell } from "./shell.tsx";

export function App(): VNode {
  const starting = useAction();
  const [isSignedIn, setSignedIn] = useState<boolean>();
  const hasEnded = useLoginState() === "ended";
  const start = (): Promise<void> =>
    starting.run(async () => {
      const hasLogin = await resumeLogin();
      if (hasLogin) startFirstReads(new URL(location.href));
      setSignedIn(hasLogin);
    });
  useEffect(() => void start(), []);
  if (isSignedIn && !hasEnded) return <WhoIsIt />;
  return (
    <Doorstep>
      {isSignedIn === undefined ? (
        <>
          <h1 class="visually-hidden">Signing in</h1>
          <Loaded from={{ value: undefined, error: starting.error, reload: start }}>{() => null}</Loaded>
        </>
      ) : (
        <Page title={isSignedIn ? "You are signed out" : "Taking you to sign in"}>
          <LogInButton />
        </Page>
      )}
    </Doorstep>
  );
}

function WhoIsIt(): VNode {
  const me = useLoad(() => read("me", {}));
  if (me.value) {
    keepWorkOf(me.value.user.id);
    return <SignedIn me={me.value} update={me.update} />;
  }
  return (
    <Doorstep canSignOut={Boolean(me.error)}>
      <h1 class="visually-hidden">Signing in</h1>
      <Loaded from={me}>{() => null}</Loaded>
    </Doorstep>
  );
}

function SignedIn({ me, update }: { me: Me; update(change: (me: Me) => Me): void }): VNode {
  const address = useAddress();
  const [root, accountId, section, ...rest] = address.pathname.split("/").filter(Boolean);
  const others = (id: string): Account[] => me.accounts.filter((account) => account.id !== id);

  if (root === "welcome" || root === "join") {
    const enter = (account: Account): void => {
      update((old) => ({ ...old, accounts: [...others(account.id), account] }));
      navigate(pathTo(account, "loops"), { replace: true });
    };
    return (
      <Doorstep canSignOut>
        <Welcome key={address.hash} me={me} code={address.hash.slice(1)} onEnter={enter} />
      </Doorstep>
    );
  }
  if (!root) {
    const home = me.accounts.find(({ id }) => id === lastAccount.get()) ?? me.accounts[0];
    return <Redirect to={home ? pathTo(home, "loops") : "/welcome"} />;
  }

  const account = root === "accounts" ? me.accounts.find(({ id }) => id === accountId) : undefined;
  if (!account) {
    return (
      <Doorstep canSignOut>
        <NotFound />
      </Doorstep>
    );
  }
  const leave = (): void => {
    update((old) => ({ ...old, accounts: others(account.id) }));
    navigate("/", { replace: true });
  };
  return (
    <Shell key={account.id} me={me} account={account} section={section} loopId={rest[0]}>
      {section === "members" ? (
        <Members account={account} userId={me.user.id} onLeave={leave} />
      ) : (
        viewOf(account, me.user.id, section, rest, address.searchParams)
      )}
    </Shell>
  );
}

function viewOf(
  account: Account,
  userId: string,
  section: string | undefined,
  [loopId, part]: string[],
  query: URLSearchParams,
): VNode {
  switch (section) {
    case undefined:
      return <Redirect to={pathTo(account, "loops")} />;
    case "loops":
      if (!loopId) return <LoopList account={account} />;
      if (loopId === "new") return <NewLoop account={account} />;
      return <LoopPage key={loopId} account={account} loopId={loopId} tab={part} />;
    case "runs":
      if (loopId && part)
        return <RunPage key={part} account={account} userId={userId} loopId={loopId} runId={part} />;
      return <RunList account={account} loopId={loopId} query={query} />;
    case "users": {
      const subject = query.get("subject");
      if (!loopId || !subject) return <UserList account={account} loopId={loopId} />;
      const named = { subject, realm: query.get("realm") ?? undefined };
      return <UserPage key={`${loopId}?${query}`} account={account} loopId={loopId} named={named} />;
    }
    case "chat":
      return <ChatPage account={account} userId={userId} loopId={loopId} runId={part} />;
    case "audit":
      return <AuditLog account={account} />;
    default:
      return <NotFound />;
  }
}
