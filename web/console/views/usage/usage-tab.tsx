import type { VNode } from "preact";
import { day, dayOf } from "../../../../lambdas/rules/time.ts";
import { navigate, useAddress } from "../../app/router.tsx";
import { Table } from "../../ui/display.tsx";
import { Select } from "../../ui/form.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import type { TabProps } from "../loops/tab-props.ts";
import { Chart, formatDay } from "./chart.tsx";
import { countColumns, Heaviest } from "./heaviest.tsx";
import { type Day, type Period, useUsage } from "./load.ts";
import { Refusals } from "./refusals.tsx";

/** Past these, a day's bar would be thinner than a pixel. */
const lengths = ["7", "30", "90"];

const lengthIn = (query: URLSearchParams): string =>
  lengths.find((each) => each === query.get("days")) ?? "30";

export function periodIn(query: URLSearchParams, loopId: string): Period {
  return { loopId, from: dayOf(Date.now() - (Number(lengthIn(query)) - 1) * day) };
}

export function UsageTab({ account, loop }: TabProps): VNode {
  const { pathname, searchParams } = useAddress();
  const period = periodIn(searchParams, loop.id);
  const usage = useUsage(period, "day");
  return (
    <>
      <div class="filters">
        <Select
          label="Period"
          value={lengthIn(searchParams)}
          options={lengths.map((days) => [days, `The last ${days} days`])}
          onChange={(days) => navigate(`${pathname}?days=${days}`, { replace: true })}
        />
        <p class="about">Days are in UTC. Figures can be a minute behind.</p>
      </div>
      <Loaded from={usage}>
        {({ items }) =>
          items.some(({ sign_ins, runs, turns, refused }) => sign_ins + runs + turns + refused > 0) ? (
            <>
              <Days days={items} />
              <Refusals days={items} />
              <Heaviest account={account} period={period} />
            </>
          ) : (
            <Empty title="No usage in this period">Sign-ins, runs and refusals show here as they come.</Empty>
          )
        }
      </Loaded>
    </>
  );
}

function Days({ days }: { days: Day[] }): VNode {
  const pointsOf = (count: "runs" | "cost" | "refused") =>
    days.map((each) => ({ day: each.day, value: each[count] }));
  return (
    <>
      <div class="charts">
        <Chart title="Runs" points={pointsOf("runs")} />
        <Chart title="Cost" points={pointsOf("cost")} />
        <Chart title="Refusals" points={pointsOf("refused")} look="refusals" />
      </div>
      <details class="card figures">
        <summary>Each day’s figures</summary>
        <Table
          label="Usage by day"
          rows={days.map((each) => ({ ...each, id: each.day })).reverse()}
          columns={{
            Day: (each) => formatDay(each.day),
            "Sign-ins": ({ sign_ins }) => sign_ins.toLocaleString(),
            ...countColumns,
          }}
        />
      </details>
    </>
  );
}
