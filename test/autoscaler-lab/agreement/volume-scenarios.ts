// Rules that come with a Pod's claims.
import { HOSTNAME, ZONE } from "../../../src/capacity/snapshot/selectors.ts";
import { DRIVER, HOME } from "./draft.ts";

const OLD_ZONE = "failure-domain.beta.kubernetes.io/zone";

function storageClass(draft, more) {
  const metadata = draft.metadata("class");
  draft.storage.push({
    kind: "StorageClass",
    metadata,
    provisioner: DRIVER,
    volumeBindingMode: "WaitForFirstConsumer",
    ...more,
  });
}

function volume(draft, spec, labels) {
  const metadata = draft.metadata(`volume-${draft.storage.length}`, labels);
  draft.storage.push({
    kind: "PersistentVolume",
    metadata,
    spec: {
      storageClassName: `${draft.name}-class`,
      capacity: { storage: "1Gi" },
      accessModes: ["ReadWriteOnce"],
      csi: { driver: DRIVER, volumeHandle: metadata.name },
      ...spec,
    },
  });
  return metadata.name;
}

function claim(draft, spec, size = 1) {
  const metadata = draft.metadata(`claim-${draft.claims.length}`, {}, HOME);
  draft.claims.push({
    kind: "PersistentVolumeClaim",
    metadata,
    spec: {
      storageClassName: `${draft.name}-class`,
      accessModes: ["ReadWriteOnce"],
      resources: { requests: { storage: `${size}Gi` } },
      ...spec,
    },
  });
  return metadata.name;
}

function bound(draft, spec = {}, labels = {}) {
  const { accessModes = ["ReadWriteOnce"] } = spec;
  return claim(draft, { volumeName: volume(draft, spec, labels), accessModes });
}

function mounting(claims) {
  return {
    volumes: claims.map((claimName, index) => ({ name: `v${index}`, persistentVolumeClaim: { claimName } })),
  };
}

const someZones = ({ dice, zones }) => [...new Set(dice.times(1, 2, () => dice.pick(...zones)))];

function reach(draft) {
  const { dice } = draft;
  const [key, values] = dice.chance(0.75)
    ? [ZONE, someZones(draft)]
    : [HOSTNAME, [dice.pick(...draft.nodes).name]];
  return {
    nodeAffinity: {
      required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: "In", values }] }] },
    },
  };
}

export function volumeZones(draft) {
  const { dice, pod } = draft;
  for (const { labels } of dice.some(draft.all, 0.2)) {
    if (labels[ZONE] && dice.chance(0.6)) labels[OLD_ZONE] = labels[ZONE];
    if (dice.chance(0.6)) delete labels[ZONE];
  }
  const claims = dice.times(1, dice.pick(1, 1, 2), () =>
    dice.chance(0.5)
      ? bound(draft, reach(draft))
      : bound(draft, {}, { [dice.pick(ZONE, OLD_ZONE)]: someZones(draft).join("__") }),
  );
  Object.assign(pod.spec, mounting(dice.chance(0.05) ? [...claims, "missing"] : claims));
}

/** Claims whose volumes are made once the Pod has a node. */
export function provisioning(draft) {
  const { dice, pod } = draft;
  storageClass(draft, {
    allowedTopologies: dice.maybe(0.8, [
      { matchLabelExpressions: [{ key: ZONE, values: someZones(draft) }] },
    ]),
    ...dice.maybe(0.25, { volumeBindingMode: "Immediate" }),
  });
  Object.assign(pod.spec, mounting(dice.times(1, 2, () => claim(draft))));
  draft.bindsClaims = true;
}

/** Claims that choose among the volumes that exist. */
export function freeVolumes(draft) {
  const { dice, pod } = draft;
  const allowedTopologies = [{ matchLabelExpressions: [{ key: ZONE, values: someZones(draft) }] }];
  storageClass(
    draft,
    dice.chance(0.75) ? { provisioner: "kubernetes.io/no-provisioner" } : { allowedTopologies },
  );
  const claims = dice.times(1, 2, () =>
    claim(draft, { selector: dice.maybe(0.25, { matchLabels: { tier: "fast" } }) }, dice.int(1, 3)),
  );
  // Sizes differ, since the scheduler's choice between equals is a matter of chance.
  dice.times(2, 4, (index) => {
    const odd = dice.pick(
      { volumeMode: "Block" },
      { accessModes: ["ReadOnlyMany"] },
      { claimRef: { namespace: HOME, name: "another" } },
      { claimRef: { namespace: HOME, name: claims[0] }, capacity: { storage: "512Mi" } },
    );
    const capacity = { storage: `${dice.int(1, 4) * 1024 + index}Mi` };
    const spec = { capacity, ...dice.maybe(0.8, reach(draft)), ...dice.maybe(0.25, odd) };
    volume(draft, spec, {
      tier: dice.pick("fast", "slow"),
      [ZONE]: dice.maybe(0.1, dice.pick(...draft.zones)),
    });
  });
  Object.assign(pod.spec, mounting(claims));
  draft.bindsClaims = true;
}

export function attachLimits(draft) {
  const { dice, pod } = draft;
  storageClass(draft);
  for (const node of dice.some(draft.all, 0.9)) node.attachLimit = dice.int(1, 2);
  const used = dice.times(1, 2, () =>
    bound(draft, { accessModes: [dice.pick("ReadWriteMany", "ReadWriteMany", "ReadWriteOncePod")] }),
  );
  for (const name of used) draft.resident(mounting([name]));
  const own = dice.times(0, 2, () => {
    if (dice.chance(0.7)) return bound(draft);
    draft.bindsClaims = true;
    return claim(draft);
  });
  Object.assign(pod.spec, mounting([...own, ...dice.some(used, own.length > 0 ? 0.25 : 0.8)]));
}
