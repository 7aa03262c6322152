import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { runStatuses } from "../../../../lambdas/rules/vocabulary.ts";
import { type Account, read } from "../../app/api.ts";
import { reloadAll, useAction, usePages } from "../../app/hooks.ts";
import { pathTo } from "../../app/paths.ts";
import { Link, navigate } from "../../app/router.tsx";
import { formatCost, Table, Time } from "../../ui/display.tsx";
import { Button, Field, Form, Select } from "../../ui/form.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty, Paged } from "../../ui/states.tsx";
import { LoopPicker } from "./loop-picker.tsx";
import { rememberPlace, takePlace } from "./place.ts";
import { Status } from "./status.tsx";
import { useSubjectNames } from "./subjects.ts";

interface Filters {
  subject: string;
  status: string;
}

const runIdShape = /^run_[0-9A-Za-z]{22}$/;

export function filtersIn(query: URLSearchParams): Filters {
  return {
    subject: query.get("subject") ?? "",
    status: runStatuses.find((each) => each === query.get("status")) ?? "",
  };
}

interface RunListProps {
  account: Account;
  loopId: string | undefined;
  query: URLSearchParams;
}

export function RunList({ account, loopId, query }: RunListProps): VNode {
  const action = useAction();
  const filters = filtersIn(query);

  function filter({ subject, status }: Filters): void {
    const chosen = new URLSearchParams(Object.entries({ subject, status }).filter(([, value]) => value));
    if (runIdShape.test(subject)) navigate(pathTo(account, "runs", loopId, subject));
    else navigate(pathTo(account, "runs", loopId) + (chosen.size ? `?${chosen}` : ""));
  }

  // Either control applies both, so the list always matches what they show.
  const controls = (
    <Form
      key={JSON.stringify([loopId, filters.subject])}
      action={action}
      class="search"
      initial={{ subject: [filters.subject] }}
      onSubmit={({ text }) => filter({ ...filters, subject: text("subject") })}
    >
      {({ text }) => (
        <>
          <Select
            label="Status"
            value={filters.status}
            options={[["", "Any"], ...runStatuses.map((status): [string, string] => [status, status])]}
            onChange={(status) => filter({ status, subject: text("subject") })}
          />
          <Field
            label="Subject or run id"
            name="subject"
            type="search"
            placeholder="An exact id"
            maxLength={255}
          />
          <Button submit>Filter</Button>
        </>
      )}
    </Form>
  );
  return (
    <Page
      title="Runs"
      about="Every conversation with a loop, newest first."
      actions={loopId && <Button onClick={reloadAll}>Refresh</Button>}
    >
      <LoopPicker account={account} section="runs" loopId={loopId} controls={controls}>
        {(loop) => (
          <RunTable
            key={JSON.stringify([loop.id, filters])}
            account={account}
            loopId={loop.id}
            filters={filters}
          />
        )}
      </LoopPicker>
    </Page>
  );
}

interface RunTableProps {
  account: Account;
  loopId: string;
  filters: Filters;
}

function RunTable({ account, loopId, filters }: RunTableProps): VNode {
  const [place] = useState(takePlace);
  const runs = usePages((cursor) => read("listLoopRuns", { loopId, cursor, ...filters }), {
    pages: place?.pages,
  });
  const nameOf = useSubjectNames(account);
  const isLoaded = runs.value !== undefined;
  useLayoutEffect(() => {
    if (isLoaded && place) scrollTo(0, place.scroll);
  }, [isLoaded]);

  const empty =
    filters.subject || filters.status ? (
      <Empty
        title="No runs match"
        action={<Link to={pathTo(account, "runs", loopId)}>Clear the filters</Link>}
      >
        {filters.subject
          ? "A subject must match exactly, capitals included."
          : "None has this status at the moment."}
      </Empty>
    ) : (
      <Empty title="No runs yet" action={<Link to={pathTo(account, "chat", loopId)}>Try it from Chat</Link>}>
        A run shows here as soon as someone starts it.
      </Empty>
    );
  return (
    <Paged from={runs} empty={empty}>
      {(rows) => (
        <Table
          label="Runs"
          rows={rows}
          columns={{
            Subject: (run) => (
              <Link
                to={pathTo(account, "runs", loopId, run.id)}
                class="row-link"
                onFollow={() => rememberPlace(runs.value?.pages)}
              >
                {nameOf(run)}
              </Link>
            ),
            Status: (run) => <Status run={run} />,
            "Way in": ({ via }) => via,
            Version: ({ version }) => version,
            Cost: ({ cost }) => formatCost(cost),
            Started: ({ created_at }) => <Time at={created_at} />,
          }}
        />
      )}
    </Paged>
  );
}
