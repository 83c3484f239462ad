import { data } from "sonde/packing.js";

const { show } = await import(`sonde/${data.page}.js`);
show(data);
