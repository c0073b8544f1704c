import { Badge } from "./Badge";

export default { title: "Badge", component: Badge };

export const Three = { args: { count: 3 } };
