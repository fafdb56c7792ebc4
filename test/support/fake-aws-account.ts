// The state behind the fake of AWS, in the shapes of the Auto Scaling API.

export class Refusal extends Error {
  constructor(code, message, status = 400) {
    super(message);
    Object.assign(this, { code, status });
  }
}

const fills = ({ LifecycleState }) => /^(Pending|InService)/.test(LifecycleState);

export class Account {
  groups = new Map();
  /** By id: `{default, versions}`, where version 1 is the first item, such as `{InstanceType}`. */
  launchTemplates = new Map([["lt-1", { default: 1, versions: [{ InstanceType: "m5.large" }] }]]);
  /** Instance types by name. */
  launchConfigurations = new Map();
  /** By `CLUSTER/NAME`, in the shape of the EKS API. */
  nodegroups = new Map();
  /** Newest first. */
  activities = [];
  /** Instances that AWS itself chose to end, because a group had too many. */
  scaledIn = [];
  /** Whether groups follow their desired capacity at once. Otherwise call `reconcile` or `launch`. */
  isPrompt = true;
  #shortages = new Map();
  #launched = 0;

  addGroup(name, { tags = {}, ...fields } = {}) {
    const hasSource = fields.LaunchConfigurationName || fields.MixedInstancesPolicy;
    const group = {
      AutoScalingGroupName: name,
      MinSize: 0,
      MaxSize: 3,
      DesiredCapacity: 0,
      AvailabilityZones: ["us-east-1a"],
      LaunchTemplate: hasSource ? undefined : { LaunchTemplateId: "lt-1", LaunchTemplateName: "one" },
      Instances: [],
      Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })),
      ...fields,
    };
    this.groups.set(name, group);
    if (this.isPrompt) this.reconcile(name);
    return group;
  }

  /** From now on the group's launches fail with this message. */
  runOut(name, message) {
    this.#shortages.set(name, message);
  }

  launch(name, LifecycleState = "InService") {
    const { Instances, AvailabilityZones } = this.groups.get(name);
    const InstanceId = `i-${String(++this.#launched).padStart(8, "0")}`;
    Instances.push({ InstanceId, LifecycleState, AvailabilityZone: AvailabilityZones[0] });
    return InstanceId;
  }

  /** Launches what is missing, and ends the oldest of a surplus, which is the likeliest to be busy. */
  reconcile(name) {
    const group = this.groups.get(name);
    const present = group.Instances.filter(fills);
    for (const instance of present.slice(0, Math.max(0, present.length - group.DesiredCapacity))) {
      instance.LifecycleState = "Terminating";
      this.scaledIn.push(instance.InstanceId);
    }
    const StatusMessage = this.#shortages.get(name);
    for (let count = present.length; count < group.DesiredCapacity; count++) {
      if (!StatusMessage) this.launch(name);
      this.activities.unshift({
        AutoScalingGroupName: name,
        Description: "Launching a new EC2 instance",
        StatusCode: StatusMessage ? "Failed" : "Successful",
        StatusMessage,
        StartTime: new Date().toISOString(),
      });
    }
  }

  setDesired(name, desired) {
    const group = this.groups.get(name);
    if (!group) throw new Refusal("ValidationError", "AutoScalingGroup name not found");
    if (desired > group.MaxSize || desired < group.MinSize)
      throw new Refusal("ValidationError", `New SetDesiredCapacity value ${desired} is out of bounds`);
    group.DesiredCapacity = desired;
    if (this.isPrompt) this.reconcile(name);
  }

  /** Takes the worst case: a second request for one instance lowers the capacity again. */
  terminate(id, lowers) {
    const isIt = ({ InstanceId }) => InstanceId === id;
    const group = [...this.groups.values()].find(({ Instances }) => Instances.some(isIt));
    if (!group)
      throw new Refusal("ValidationError", `Instance Id not found - No managed instance found: ${id}`);
    if (lowers && group.DesiredCapacity === group.MinSize)
      throw new Refusal("ValidationError", `Currently, desiredSize equals minSize (${group.MinSize}).`);
    group.Instances.find(isIt).LifecycleState = "Terminating";
    this.setDesired(group.AutoScalingGroupName, group.DesiredCapacity - Number(lowers));
  }
}
