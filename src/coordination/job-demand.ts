// From the stays of jobs' Pods to the room that the cluster's present Pods do not already stand for.
import type { ExpectedDemand, Footprint } from "../contracts/demand.ts";
import { remember } from "../formats/maps.ts";
import type { Stay } from "./timetable.ts";

interface Crowd {
  pod: Footprint;
  from: number;
  until: number;
  jobs: string[];
}

interface Rooms {
  pod: Footprint;
  freeAt: number;
  count: number;
}

/**
 * `coming` have no Pod yet, and are in order of time. `present` have one, which the planner takes to stay for ever:
 * what can have its room after it needs no other.
 */
export function demandOfJobs(coming: readonly Stay[], present: readonly Stay[]): ExpectedDemand[] {
  const rooms = crowdsOf(present).map(({ pod, until, jobs }) => ({ pod, freeAt: until, count: jobs.length }));
  return crowdsOf(coming).flatMap((crowd) => {
    const { pod, from, until, jobs } = crowd;
    const count = moveInto(rooms, crowd);
    const others = new Set(jobs).size - 1;
    const name = `job/${jobs[0]}${others > 0 ? ` and ${others} more` : ""}`;
    return count > 0 ? { ...pod, name, count, from, until } : [];
  });
}

/** Thousands of jobs may share a schedule and a size. */
function crowdsOf(stays: readonly Stay[]): Crowd[] {
  const crowds = new Map<string, Crowd>();
  for (const { job, pod, from, until } of stays)
    remember(crowds, `${from} ${until} ${keysOf(pod).whole}`, () => ({
      pod,
      from,
      until,
      jobs: [],
    })).jobs.push(job);
  return [...crowds.values()];
}

/** Gives how many find no room. */
function moveInto(rooms: Rooms[], { pod, from, until, jobs }: Crowd): number {
  let left = jobs.length;
  for (const room of rooms) {
    if (left === 0) break;
    const each = room.freeAt <= from ? howManyFit(pod, room.pod) : 0;
    if (each === 0) continue;
    const taken = Math.min(room.count, Math.ceil(left / each));
    left = Math.max(0, left - taken * each);
    if (taken < room.count) rooms.push({ ...room, count: room.count - taken });
    Object.assign(room, { count: taken, freeAt: until });
  }
  return left;
}

function howManyFit(pod: Footprint, room: Footprint): number {
  if (keysOf(pod).rules !== keysOf(room).rules) return 0;
  const shares = Object.entries(pod.requests).flatMap(([name, amount]) =>
    amount > 0 ? (room.requests[name] ?? 0) / amount : [],
  );
  return shares.length > 0 ? Math.floor(Math.min(...shares)) : 1;
}

const keys = new WeakMap<Footprint, { rules: string; whole: string }>();

function keysOf(pod: Footprint): { rules: string; whole: string } {
  return remember(keys, pod, () => {
    const rules = JSON.stringify([pod.nodeSelector, pod.tolerations, pod.nodeAffinity]);
    return { rules, whole: rules + JSON.stringify(pod.requests) };
  });
}
